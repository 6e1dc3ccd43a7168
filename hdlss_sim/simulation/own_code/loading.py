"""Loading a user's function, with a digest that changes whenever its values could."""

import hashlib
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from hdlss_sim.errors import FAILURES, InputError, suggestion
from hdlss_sim.simulation.own_code.excerpt import excerpt
from hdlss_sim.simulation.own_code.fingerprint import Survey
from hdlss_sim.simulation.own_code.identity import as_first_seen
from hdlss_sim.simulation.own_code.inputs import Inputs
from hdlss_sim.simulation.own_code.ownership import own_modules, source_of
from hdlss_sim.simulation.own_code.watching import describe, watching


@dataclass(eq=False, repr=False)
class UserCode:
    """A user's function. `mark` stands for its code and constants, and `inputs` for its files.

    `modules` are the user's own that it imports when it is called; they travel with it.
    `random` says that it may draw random numbers of its own.
    """

    name: str
    function: Callable[..., Any]
    mark: str = ""
    inputs: Inputs = field(default_factory=Inputs)
    folder: Path | None = None
    modules: dict[str, ModuleType] = field(default_factory=dict)
    random: bool = False

    def __repr__(self) -> str:
        return self.name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with self.running():
            return self.function(*args, **kwargs)

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        """For `inspect.signature`."""
        return self.function

    @cached_property
    def digest(self) -> str:
        """Ask for it after the function has been tried: from then on it may read no other files."""
        return f"{self.mark}:{self.inputs.seal()}"

    def running(self) -> AbstractContextManager[list[str]]:
        """Call the function inside this. It gives the list to which warnings are added."""
        if self.folder and not self.inputs.sealed:
            return self._tried()
        return watching(self.inputs, self.folder, self.modules)

    @contextmanager
    def _tried(self) -> Iterator[list[str]]:
        """What it imports by a computed name is kept for it, and from other experiments."""
        with watching(self.inputs, self.folder, self.modules) as heard:
            before = {*sys.modules}
            try:
                yield heard
            finally:
                new = sys.modules.keys() - before
                self.modules |= {n: sys.modules.pop(n) for n in new if source_of(sys.modules[n])}


@dataclass
class _File:
    """A file that has been run: its `module`, and every own module that it has imported."""

    module: ModuleType
    inputs: Inputs
    modules: dict[str, ModuleType] = field(default_factory=dict)

    @property
    def path(self) -> Path:
        return Path(str(self.module.__file__))

    @contextmanager
    def importing(self) -> Iterator[None]:
        """Own modules are imported afresh and stay out of `sys.modules`, so none is ever stale."""
        hidden = {name: sys.modules.pop(name) for name in own_modules()}
        sys.modules.update({self.module.__name__: self.module, **self.modules})
        self.inputs.loading = True
        try:
            with watching(self.inputs, self.path.parent, {}):
                yield
        finally:
            self.inputs.loading = False
            self.modules = {name: sys.modules.pop(name) for name in own_modules()}
            self.modules[self.module.__name__] = self.module
            sys.modules.pop(self.module.__name__, None)
            sys.modules.update(hidden)


class CodeLoader:
    """Runs each file once per experiment, and afresh for the next, so that edits are seen.

    Functions that can share a cache share their inputs, since only the first would read the file.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: dict[Path, _File] = {}
        self._live_inputs = Inputs()

    def load(self, reference: str | Callable[..., Any]) -> UserCode:
        if callable(reference):
            return self._live(reference)
        given, _, name = reference.rpartition(":")
        if given == "<python>":
            raise InputError(f"{name} was given as a Python object; pass the function itself again")
        path = self._folder / given
        if path not in self._files:
            self._files[path] = _run_file(path)
        file = self._files[path]
        functions = {key: value for key, value in vars(file.module).items() if callable(value)}
        if name not in functions:
            raise InputError(f"{given} has no function '{name}'. {suggestion(name, functions)}")
        with file.importing():
            survey = Survey(functions[name], path.parent)
        paths = {path, *filter(None, map(source_of, file.modules.values()))}
        _add_named_files(file.inputs, survey, path.parent, apart=paths)
        # The constants count too, since the file may have taken them from its environment.
        texts = excerpt((own.read_bytes() for own in paths), name)
        mark = hashlib.sha256(repr((name, texts, survey.digest)).encode()).hexdigest()
        modules = {key: file.modules[key] for key in survey.imports & file.modules.keys()}
        function = functions[name]
        return UserCode(name, function, mark, file.inputs, path.parent, modules, survey.random)

    def _live(self, function: Callable[..., Any]) -> UserCode:
        name, survey = getattr(function, "__name__", type(function).__name__), Survey(function)
        _add_named_files(self._live_inputs, survey, Path.cwd(), apart=set())
        mark = as_first_seen(function, survey.digest, self._live_inputs)
        modules = {key: sys.modules[key] for key in survey.imports if source_of(sys.modules[key])}
        return UserCode(name, function, mark, self._live_inputs, None, modules, survey.random)


def _run_file(path: Path) -> _File:
    try:
        source = path.read_bytes()
    except (OSError, ValueError):
        raise InputError(f"cannot read {path}; paths start from the experiment's folder") from None
    file = _File(ModuleType(f"hdlss_user_{path.stem}"), Inputs())
    file.module.__file__ = str(path)
    try:
        with file.importing():
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(file.module))
    except FAILURES as error:
        raise InputError(f"{path.name} does not load: {describe(error)}") from None
    return file


def _add_named_files(inputs: Inputs, survey: Survey, folder: Path, *, apart: set[Path]) -> None:
    """A trial sees no file that is read only rarely, by compiled code or by another program."""
    inputs.opened |= survey.looks
    for text in survey.texts:
        words = {text, *text.split()} if len(text) < 300 else ()
        for path in {start / word for word in words for start in (folder, Path.cwd())} - apart:
            if path.suffix:
                inputs.add(path)
