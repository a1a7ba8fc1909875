"""Prints the library's public API, one line per item, from the pages that `cargo doc` wrote.

`.ci/run lint` compares the output with `tests/frozen/public-api.txt`, and `cargo test` checks that
this file still has every line of `tests/frozen/release-1/public-api.txt`.
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
MEMBER = re.compile(
    r'<h[34] class="code-header">(.*?)</h[34]>'
    r'|<span id="(?:structfield|variant\.\w+\.field)\.[^>]*>(.*?)</span>',
    re.DOTALL,
)
# Blanket and compiler-made implementations vary with the toolchain, so only those that callers
# rely on are kept.
AUTOMATIC = re.compile(r"impl(<.*>)? (Send|Sync) for")


def plain(markup: str) -> str:
    """The text of some markup on one line, without rustdoc's anchors and tooltips."""
    text = html.unescape(re.sub(r"<[^>]*>", "", markup))
    text = text.replace("§", "").replace("ⓘ", "")

    # Undo the layout of a signature that rustdoc spread over several lines.
    text = " ".join(text.split())
    return text.replace("( ", "(").replace(", )", ")")


def members_in(markup: str) -> Iterator[str]:
    for heading, field in MEMBER.findall(markup):
        yield plain(heading or field)


def lines_of(page: str) -> Iterator[str]:
    # A page has these parts in this order, and may lack any but the first.
    page, _, _blanket = page.partition('<h2 id="blanket-implementations"')
    page, _, automatic = page.partition('<h2 id="synthetic-implementations"')
    inherent, _, traits = page.partition('<h2 id="trait-implementations"')

    for declaration in DECLARATION.findall(page):
        yield plain(declaration).split(" {")[0]

    yield from members_in(inherent)

    for line in members_in(traits):
        if line.startswith("impl") and "StructuralPartialEq" not in line:
            yield line

    for line in members_in(automatic):
        if AUTOMATIC.match(line):
            yield line


def main(docs: Path) -> None:
    for page in sorted(docs.glob("*.*.html")):
        item = page.name.split(".")[1]
        lines = set(lines_of(page.read_text(encoding="utf-8")))
        for line in sorted(lines):
            print(f"{item}: {line}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
