"""The small part of TeX that labels may use between dollar signs.

A formula is parsed here and written out afresh for each medium, so LaTeX and Matplotlib receive
only commands from the lists below, and both always accept them.
"""

import html
import re
from collections import deque
from dataclasses import dataclass

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon varphi chi psi omega epsilon phi vartheta Gamma Delta Theta Lambda Xi Pi Sigma "
    "Upsilon Phi Psi Omega"
)
GREEK = dict(zip(_GREEK.split(), "αβγδεζηθικλμνξπρστυφχψωϵϕϑΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
_RELATIONS = "leq geq neq approx sim simeq ll gg to Rightarrow in propto equiv times cdot pm perp"
RELATIONS = dict(zip(_RELATIONS.split(), "≤≥≠≈∼≃≪≫→⇒∈∝≡×⋅±⊥", strict=True))
_SIGNS = "infty ell partial sum prod int langle rangle ldots prime top dagger Vert"
SYMBOLS = GREEK | RELATIONS | dict(zip(_SIGNS.split(), "∞ℓ∂∑∏∫⟨⟩…′⊤†‖", strict=True))
COMMAND_OF = {character: name for name, character in SYMBOLS.items()}

_SYNONYMS = {
    "le": "leq", "ge": "geq", "ne": "neq", "rightarrow": "to", "dots": "ldots", "|": "Vert",
    "text": "mathrm", "operatorname": "mathrm", " ": ";",
}  # fmt: skip
_OPERATORS = {"log", "ln", "exp", "sin", "cos", "tan", "min", "max", "det", "lim", "sup", "Pr"}
_ESCAPES = {"%": "%", "{": "{", "}": "}", ",": "\u2009", ";": " ", "quad": "\u2003"}
_ACCENTS = {
    "hat": "\u0302", "widehat": "\u0302", "tilde": "\u0303", "widetilde": "\u0303",
    "bar": "\u0304", "overline": "\u0305",
}  # fmt: skip
_ARGUMENTS = dict.fromkeys([*_ACCENTS, "sqrt", "mathrm", "mathbf", "mathcal"], 1) | {"frac": 2}
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_CHARACTER = re.compile(r"[A-Za-z0-9+\-*/=<>()\[\]|.,;:!]")
_DEEPEST = 8  # Matplotlib's parser recurses heavily on nested groups


@dataclass(frozen=True)
class Node:
    """A character or command, with its arguments. The head "" is a group, "_" and "^" scripts."""

    head: str
    parts: tuple["Node", ...] = ()


class _MalformedError(Exception):
    pass


def parse(source: str) -> Node | None:
    """The formula in `source`, or None if it is malformed or uses anything outside the lists."""
    tokens = deque(token for token in _TOKEN.findall(source + "}") if token != " ")
    try:
        formula = _group(tokens, 0)
    except (_MalformedError, IndexError):
        return None
    return None if tokens else formula


def _group(tokens: deque[str], depth: int) -> Node:
    nodes: list[Node] = []
    scripts = ""
    while tokens[0] != "}":
        if tokens[0] == "'":
            tokens.popleft()
            tokens.extendleft([r"\prime", "^"])
        if tokens[0] in "_^":
            mark = tokens.popleft()
            if mark in scripts or not nodes or nodes[-1].head[1:] in _ESCAPES:
                raise _MalformedError
            scripts += mark
            nodes.append(Node(mark, (_atom(tokens, depth + 1),)))
        else:
            scripts = ""
            nodes.append(_atom(tokens, depth))
    tokens.popleft()
    if not nodes:
        raise _MalformedError
    return Node("", tuple(nodes))


def _atom(tokens: deque[str], depth: int) -> Node:
    token = tokens.popleft()
    if depth > _DEEPEST:
        raise _MalformedError
    if token == "{":
        return _group(tokens, depth + 1)
    if _CHARACTER.fullmatch(token):
        return Node(token)
    name = token[1:] if token[0] == "\\" else COMMAND_OF.get(token, "")
    name = _SYNONYMS.get(name, name)
    if name in ("left", "right"):
        return _atom(tokens, depth)
    if name in _ARGUMENTS:
        return Node(f"\\{name}", tuple(_atom(tokens, depth + 1) for _ in range(_ARGUMENTS[name])))
    if name in SYMBOLS or name in _OPERATORS or name in _ESCAPES:
        return Node(f"\\{name}")
    raise _MalformedError


def to_tex(node: Node) -> str:
    """The formula for LaTeX or Matplotlib, without the dollar signs."""
    if not node.head:
        return "".join(to_tex(part) if part.head else f"{{{to_tex(part)}}}" for part in node.parts)
    if node.parts:
        return node.head + "".join(f"{{{to_tex(part)}}}" for part in node.parts)
    return f"{node.head} " if node.head[1:].isalpha() else node.head


def to_text(node: Node, *, tags: bool = False, upright: bool = False) -> str:
    """The formula in Unicode, with HTML tags for italics and scripts if `tags`."""
    name = node.head[1:]
    parts = [to_text(part, tags=tags, upright=upright or name == "mathrm") for part in node.parts]
    if not node.head or name in ("mathrm", "mathcal"):
        return "".join(parts)
    if not parts:
        return _leaf(node.head, tags=tags, upright=upright)
    if name in _ACCENTS:
        return re.sub(r"(</i>)?$", _ACCENTS[name] + r"\1", parts[0], count=1)
    if name == "mathbf":
        return f"<b>{parts[0]}</b>" if tags else parts[0]
    if tags and node.head in "_^":
        tag = "sub" if node.head == "_" else "sup"
        return f"<{tag}>{parts[0].replace(' ', '')}</{tag}>"
    held = [
        text if to_tex(part).strip("\\ ").isalnum() else f"({text})"
        for part, text in zip(node.parts, parts, strict=True)
    ]
    if name == "frac":
        return f"({held[0]}/{held[1]})"
    return ("√" if name == "sqrt" else node.head) + held[0]


def _leaf(head: str, *, tags: bool, upright: bool) -> str:
    name = head[1:]
    if name in _OPERATORS:
        return f"{name}\u2009"
    text = SYMBOLS.get(name) or _ESCAPES.get(name) or head.replace("-", "−")
    if name in RELATIONS or head in "=<>":
        text = f" {text} "
    elif head == ",":
        text = ", "
    if not tags:
        return text
    return f"<i>{text}</i>" if text.isalpha() and not upright else html.escape(text)
