"""Just enough reading of Rust for `style.py` and `layers.py`."""

import re
from pathlib import Path

COMMENT_OR_LITERAL = re.compile(
    r"//[^\n]*"
    r"|/\*.*?\*/"
    r'|\b[bc]?r(#*)".*?"\1'
    r'|"(?:\\.|[^"\\])*"'
    r"|'(?:\\.[^']*|[^'\\])'",
    re.DOTALL,
)


def blank(match: re.Match[str]) -> str:
    line_ends = "\n" * match[0].count("\n")
    is_comment = match[0].startswith("/")
    return line_ends if is_comment else f'"{line_ends}"'


def code_of(file: Path) -> str:
    """The file without comments and with empty literals. Every line keeps its number."""
    return COMMENT_OR_LITERAL.sub(blank, file.read_text(encoding="utf-8"))


def line_at(code: str, offset: int) -> int:
    return code.count("\n", 0, offset) + 1


def bracketed(code: str, opening: int) -> tuple[list[str], int]:
    """What commas divide the bracket at `opening` into, and the offset just past its end."""
    items = []
    start = opening + 1
    depth = 0
    for offset in range(opening, len(code)):
        character = code[offset]
        if character in "([{":
            depth += 1
        elif character in ")]}":
            depth -= 1

        if depth == 0 or (depth == 1 and character == ","):
            items.append(code[start:offset].strip())
            start = offset + 1
        if depth == 0:
            return [item for item in items if item], offset + 1
    raise ValueError(f"the bracket on line {line_at(code, opening)} is never closed")
