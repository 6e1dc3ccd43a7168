"""The part of users' files that one function can depend on.

Adding another function to a file, or editing a comment, then leaves its results valid.
"""

import ast
import copy
from collections.abc import Iterable, Iterator

# Code that mentions one of these can reach a definition without naming it.
INDIRECT = {"globals", "vars", "getattr", "eval", "exec", "__dict__", "__subclasses__"}


def excerpt(sources: Iterable[bytes], function: str) -> list[str]:
    """Each file's top-level statements, without the definitions that nothing kept mentions."""
    files = [[*_statements(ast.parse(source))] for source in sources]
    every = [statement for statements in files for statement in statements]
    imports = [s for s in every if isinstance(s, ast.Import | ast.ImportFrom)]
    own = {name for s in every if s not in imports for name in _defined(s)}
    waiting = {s: set() if _may_register(s, own) else _defined(s) for s in every}
    mentioned = {function}
    while reached := [
        statement
        for statement, names in waiting.items()
        if not names or names & mentioned or mentioned & INDIRECT
    ]:
        for statement in reached:
            del waiting[statement]
            mentioned |= _mentioned(statement)
    texts = ("\n".join(ast.unparse(s) for s in file if s not in waiting) for file in files)
    return sorted(filter(None, texts))


def _statements(module: ast.Module) -> Iterator[ast.stmt]:
    """With one statement for each imported name, and without those that do nothing on import."""
    for statement in module.body:
        match statement:
            case ast.Import() | ast.ImportFrom():
                for alias in statement.names:
                    single = copy.copy(statement)
                    single.names = [alias]
                    yield single
            case ast.Expr(value=ast.Constant()):
                pass
            case ast.If(test=test, orelse=[]) if ast.unparse(test) == "__name__ == '__main__'":
                pass
            case _:
                yield statement


def _defined(statement: ast.stmt) -> set[str]:
    """The names that the statement binds, if that is all it is for."""
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return {name}
        case ast.Import(names=[alias]) | ast.ImportFrom(names=[alias]) if alias.name != "*":
            return {alias.asname or alias.name.partition(".")[0]}
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return {name}
    return set()


def _may_register(statement: ast.stmt, own: set[str]) -> bool:
    """A decorator or a base class of the user's can file a definition under another name."""
    hooks = [*getattr(statement, "decorator_list", ()), *getattr(statement, "bases", ())]
    return any(_mentioned(hook) & own for hook in hooks)


def _mentioned(tree: ast.AST) -> set[str]:
    names = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
                names.add(name)
            case ast.Constant(value=str(name)):
                names.add(name)
    return names
