"""Prints the library's public API, one line per item, from the pages that `cargo doc` wrote."""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MEMBER = re.compile(
    r'<h[34] class="code-header">(.*?)</h[34]>|<span id="(?:structfield|variant\.\w+\.field)\.[^>]*>(.*?)</span>',
    re.DOTALL,
)
# Blanket and compiler-made implementations vary with the toolchain, so only those that callers rely on are kept.
AUTOMATIC = re.compile(r"impl(<.*>)? (Send|Sync) for")


def plain(markup: str) -> str:
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).replace("§", "").replace("ⓘ", "").split())
    return text.replace("( ", "(").replace(", )", ")")


def lines_of(page: str) -> Iterator[str]:
    own, _, automatic = page.split('<h2 id="blanket-implementations"')[0].partition(
        '<h2 id="synthetic-implementations"'
    )
    inherent, _, traits = own.partition('<h2 id="trait-implementations"')
    for declaration in re.findall(r'<pre class="rust item-decl">(.*?)</pre>', own, re.DOTALL):
        yield plain(declaration).split(" {")[0]
    yield from (plain(heading or field) for heading, field in MEMBER.findall(inherent))
    yield from (
        line
        for heading, _ in MEMBER.findall(traits)
        if (line := plain(heading)).startswith("impl") and "StructuralPartialEq" not in line
    )
    yield from (line for heading, _ in MEMBER.findall(automatic) if AUTOMATIC.match(line := plain(heading)))


def main(docs: Path) -> None:
    for page in sorted(docs.glob("*.*.html")):
        for line in sorted(set(lines_of(page.read_text(encoding="utf-8")))):
            print(f"{page.name.split('.')[1]}: {line}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
