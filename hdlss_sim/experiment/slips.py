"""Slips in typing an experiment: those that TOML rejects, and those that it reads as another."""

import re
from collections.abc import Collection
from typing import Any

from hdlss_sim.errors import CONTROL, InputError

_TEXT_OR_COMMENT = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}|\'\'\'.*?\'{3,5}|"(?:\\[^\n]|[^\\"\n])*"|\'[^\'\n]*\'|#[^\n]*',
    re.DOTALL,
)
_NO_SEPARATOR = "write decimals with a point, not a comma, and no thousands separator"
_BACKSLASHES = "for text with backslashes use single quotation marks: '...' (in Python, r\"...\")"
_ESCAPES = {code: f"\\{letter}" for code, letter in zip("\a\b\t\n\v\f\r", "abtnvfr", strict=True)}

# Each pattern is sought in the line that TOML rejects, with its texts and comments blanked.
_MENDS = (
    (r"^\s*(---|[\w-]+:(\s|$))", "this looks like YAML; experiment files are TOML: key = value"),
    (r"^\s*\{", "this looks like JSON; experiment files are TOML: key = value"),
    (r"^\s*```", "remove the Markdown fence (```) that was copied with the text"),
    (
        r"[^\S \t\r]|[\u200b-\u200d\u2060\ufeff]",
        "there is a non-breaking or other special space; type an ordinary one",
    ),
    (r"[“”‘’„«»]", 'use straight quotation marks ("), not curly ones'),
    (r"[−–—‐‑]", "there is a typographic minus or dash; type the keyboard's minus (-)"),
    (r"[＝，：；（）［］｛｝]", "there is a full-width sign; type it on an English keyboard"),
    (r"^\s*(//|%|;)", "a comment starts with #"),
    (r"^\s*\[[^\]=]*\w\s+\w[^\]=]*\]", "a table's name has no spaces; join the words with _"),
    (r"^\s*\w[\w.-]*(\s+\w+)+\s*=", "a key has no spaces; join the words with _"),
    (
        r"^[^=]*[^\x00-\x7f][^=]*(=|\]\s*$)|[{,]\s*\w*[^\x00-\x7f]\w*\s*=",
        'spell a key in English letters, as alpha, or put it in quotation marks, as "α"',
    ),
    (r"^\s*\w+\s*(<-|==|:=)", "write key = value, with one equals sign"),
    (r",\s*\}", "remove the comma before }, which TOML allows only before ]"),
    (r"\{[^}]*$", "an inline table must close, with }, on the line where it opens"),
    (
        r"=\s*(c?\([^()]*,[^()]*\)\s*$|[-\d.e]+, +[-\d])",
        "write a list in square brackets: [100, 10000]",
    ),
    (
        r"\d\s*(:|\.\.+|…)\s*\d|\b(seq|range|arange|linspace|logspace)\(|,\s*(\.\.\.|…)",
        "write a range as { from = 1, to = 10, step = 1 }, or list every value",
    ),
    (r"=\s*-?\d+,\d|\d,\d+\s*;|\d,0\d|=\s*-?\d+([ '’]\d{3})+\s*$", _NO_SEPARATOR),
    (r"\d\.\d{3}\.\d|\d[ '’]\d{3}\b", "write a number with no thousands separator: 10000, or 1e4"),
    (r"\d\s*;\s*[-\d]|\[[^\]]*\d\s+[-\d]", "separate the entries of a list with commas"),
    (r";\s*$|=[^\[{]*,\s*$", "remove the sign at the end of the line"),
    (r"[=\[,]\s*-?\.\d|\d\.\s*($|[,\]e])", "write a digit on both sides of the point: 0.5, 1.0"),
    (r"[=\[,]\s*-?0\d", "write a number without leading zeros"),
    (r"\d\s*%", "write a share as a decimal: 0.05, not 5%"),
    (
        r"\b10\s*(\*\*|\^)|\d\s*×|\d[⁰¹²³⁴-⁹]",
        "TOML does no arithmetic; write a power of ten as 1e6",
    ),
    (
        r"[=\[,]\s*-?[\d.]+\s*(\*\*|[/*^+])\s*[\d(]",
        'TOML does no arithmetic; write the number, as 0.5, or a formula in quotation marks: "1/2"',
    ),
    (r"[=\[,]\s*(True|False|TRUE|FALSE)\b", "write true and false in lower case"),
    (r"=\s*$", "the value is missing"),
    (r"[\"']", "a quotation mark is not closed"),
    (r"=.*[^\W\deE]|=.*[\^*/]", 'put text and formulas in quotation marks: "d ** 2"'),
)


def explanation(text: str, error: ValueError) -> str:
    """TOML's complaint, with the line and what to change in it."""
    lines, complaint = text.split("\n"), str(error)
    place = re.search(r"at line (\d+)", complaint)
    number = int(place[1]) - 1 if place else len(text.rstrip().split("\n")) - 1
    line, before = lines[number][:200], _blanked("\n".join(lines[:number]))
    bare = _TEXT_OR_COMMENT.sub(lambda found: "" if found[0][0] == "#" else "0", line)
    if "overwrite" in complaint or "twice" in complaint:
        mend = "this key or table is given twice; keep one"
    elif re.search(r'"[^"]*\\', line) and re.search("Unescaped|hex|scalar", complaint):
        mend = _BACKSLASHES
    elif CONTROL.search(line):
        mend = "remove the control character"
    elif before.count("[") > before.count("]") and re.match(r"\s*(\[[^\d\[]|\w+\s*=|$)", bare):
        mend = "a list above this line is not closed; end it with ]"
    else:
        bare = f"= [{bare}" if before.count("[") > before.count("]") else bare
        found = (mend for slip, mend in _MENDS if re.search(slip, bare))
        unclosed = bare.count("[") > bare.count("]")
        mend = next(found, "close the bracket with ]" if unclosed else "mend the TOML there")
    return f"{complaint} in {line.strip()!r}: {mend}"


def refuse_misread_numbers(text: str, whole: Collection[str]) -> None:
    """Commas and points inside numbers, in valid TOML. The keys named in `whole` are counts."""
    bare = _blanked(text)

    def refuse(found: re.Match[str], problem: str) -> None:
        number = bare.count("\n", 0, found.start())
        line = text.split("\n")[number].strip()[:200]
        raise InputError(f"at line {number + 1}, in {line!r}: {problem}")

    for found in re.finditer(r"\[[-+\d\s_.,eE]*\]", bare):
        rows = [row for row in found[0].strip("[]").split("\n") if row.strip()]
        tight = re.search(r"(?<![\d.eE_])[-+]?\d+,(\d{3}\b|\d+(?![\d._]))", found[0])
        spaced = any(re.search(r",[ \t]+\S", row) for row in rows)
        paired = len(rows) > 1 and all(row.strip(", \t\r").count(",") <= 1 for row in rows)
        if tight and (spaced or paired):
            refuse(
                found,
                f"{tight[0]} is read as two numbers. If it is one, {_NO_SEPARATOR}; "
                "if it is two, put a space after the comma",
            )
    for found in re.finditer(r"\b(\w+)[ \t]*=[ \t]*(?=(\[[^\]=]*\]|\{[^{}]*\}|[^\s,{}]+))", bare):
        value = found[2]
        if found[1] in whole and (point := re.search(r"(?<![\w.])[1-9]\d{0,2}\.\d00\b", value)):
            refuse(
                found,
                f"{point[0]} is read as {float(point[0]):g}, with a decimal point; write a count "
                f"with no thousands separator, as {point[0].replace('.', '')}",
            )


def refuse_control_characters(value: Any, key: str = "") -> None:
    r"""In double quotation marks, the \b of \beta and the \t of \theta are such characters."""
    if isinstance(value, dict):
        for name, item in value.items():
            refuse_control_characters(name, key)
            refuse_control_characters(item, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list):
        for item in value:
            refuse_control_characters(item, key)
    elif isinstance(value, str) and (found := _control_in(value)):
        problem = f"{found[0]!r} is a control character; remove it"
        if found[0] in _ESCAPES and found[1:2].isalpha():
            typed = _ESCAPES[found[0]]
            problem = f"the {typed} of {typed}{found[1:]} is read as a control code; {_BACKSLASHES}"
        raise InputError(f"{key or 'a key'}: {problem}")


def _control_in(text: str) -> str:
    """A control character with the word after it. Tabs and line breaks count only as LaTeX."""
    latex = r"\t[a-z]+|\n(?:u|abla|eq?|ot|otin|i|mid|orm)(?![A-Za-z])"
    found = re.search(rf"(?:{CONTROL.pattern})\w*", text.replace("\r\n", "\n"))
    for mathematics in text.split("$")[1:-1:2]:
        found = found or re.search(latex, mathematics)
    found = found or re.search(r"\t(?:heta|au|imes|ilde|ext[a-z]*)\b", text)
    return found[0] if found else ""


def _blanked(text: str) -> str:
    """With the same lines, but nothing left of texts and comments. Quoted keys stay as words."""

    def blank(found: re.Match[str]) -> str:
        word = re.fullmatch(r"""["']([^\W\d]\w*)["']""", found[0])
        return "" if found[0][0] == "#" else word[1] if word else "_" + "\n" * found[0].count("\n")

    return _TEXT_OR_COMMENT.sub(blank, text)


def refuse_text_as_flag(value: object, *, flag: bool = False) -> None:
    """Python takes any text for true. `flag` says that the value is usually true or false."""
    words = ("true", "false", *(("t", "f", "yes", "no", "on", "off") if flag else ()))
    if isinstance(value, str) and value.lower() in words:
        raise InputError(f"write true or false, unquoted; the text '{value}' would count as true")
