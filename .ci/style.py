"""Finds packed statements that clippy has no lint for. Run it from the repository's root."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from rust_source import bracketed, code_of, line_at

FOLDERS = ["src", "tests", "benches", "examples", "fuzz"]

TUPLE_LET = re.compile(r"\blet \([^=;]*=\s*\(")
TUPLE_ASSIGNMENT = re.compile(r"(?:^ *|=> |\| )\(", re.MULTILINE)
BLIND_FILTER = re.compile(r"\.filter\(\s*(?:move )?\|_\|")
# A parenthesis that follows a name or another bracket holds arguments.
GROUP = re.compile(r"(?<![\w)\]>?])(?<!\w!)\(")
METHOD = re.compile(r"\s*\.[a-z_]")
INNERMOST_BRACKETS = re.compile(r"[(\[][^()\[\]]*[)\]]")
CHAIN = re.compile(r'[\w"](?:[\w"?!]|::|\s*\.(?!\.))*')


def tuple_lets(code: str) -> Iterator[int]:
    for match in TUPLE_LET.finditer(code):
        values, end = bracketed(code, match.end() - 1)
        # With an `else`, the tuple tests several patterns at once, which is one thing.
        if len(values) > 1 and code.startswith(";", end):
            yield match.start()


def tuple_assignments(code: str) -> Iterator[int]:
    for match in TUPLE_ASSIGNMENT.finditer(code):
        places, end = bracketed(code, match.end() - 1)
        if len(places) > 1 and code.startswith((" = ", " =\n"), end):
            yield match.start()


def blind_filters(code: str) -> Iterator[int]:
    for match in BLIND_FILTER.finditer(code):
        yield match.start()


def is_chain(expression: str) -> bool:
    """Whether it is only names, fields and calls, which bind as tightly as a method does."""
    while INNERMOST_BRACKETS.search(expression):
        expression = INNERMOST_BRACKETS.sub("_", expression)
    return ".." not in expression and CHAIN.fullmatch(expression) is not None


def needless_parentheses(code: str) -> Iterator[int]:
    for match in GROUP.finditer(code):
        items, end = bracketed(code, match.start())
        if len(items) == 1 and METHOD.match(code, end) and is_chain(items[0]):
            yield match.start()


CHECKS = {
    "give each value a `let` of its own": tuple_lets,
    "assign each value in a statement of its own": tuple_assignments,
    "write an `if` in place of a filter that ignores its value": blind_filters,
    "drop the parentheses before the method": needless_parentheses,
}


def rust_files() -> Iterator[Path]:
    for folder in FOLDERS:
        for file in sorted(Path(folder).rglob("*.rs")):
            if not file.is_relative_to("fuzz/target"):
                yield file


def main() -> int:
    status = 0
    for file in rust_files():
        code = code_of(file)
        for advice, check in CHECKS.items():
            for offset in check(code):
                print(f"{file}:{line_at(code, offset)}: {advice}")
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
