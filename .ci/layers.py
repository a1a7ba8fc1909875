"""Checks the direction of the library's imports. Run it from the repository's root.

A part may use only the parts before it in `ORDER`, and the files inside a part form no circle.
A parent's `mod` and re-exports are no uses: a name counts against the file that defines it.
Tests may use anything.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from rust_source import bracketed, code_of

ORDER = [
    "seam",
    "error",
    "limits",
    "disk",
    "text",
    "observer",
    "event",
    "template",
    "model",
    "store",
    "project",
    "document",
    "transcript",
    "trail",
    "operation",
    "query",
    "prompt",
    "report",
    "projection",
    "sync",
    "ledger",
    "agent",
    "fuzzing",
]

INLINE_TESTS = re.compile(r"^#\[cfg\(test\)\]\nmod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)
USE = re.compile(r"(\bpub(?:\([^)]*\))? )?\buse ([^;]+);")
QUALIFIED = re.compile(r"(?<![\w:])(?<!pub\(in )\w+(?:::\w+)+")

# A path from the crate's root, such as ("store", "verify", "Audit").
Name = tuple[str, ...]


@dataclass
class Module:
    file: Path
    # The paths that it uses, as they are written.
    uses: list[str]
    # The path behind each name that it imports.
    imports: dict[str, str]


def flattened(tree: str) -> Iterator[str]:
    """Turns `a::{b, c as d}` into `a::b` and `a::c as d`."""
    if "{" not in tree:
        yield tree
        return

    opening = tree.index("{")
    branches, _ = bracketed(tree, opening)
    for branch in branches:
        yield from flattened(tree[:opening] + branch)


def read_module(file: Path) -> Module:
    code = INLINE_TESTS.sub("", code_of(file))
    module = Module(file, uses=QUALIFIED.findall(USE.sub("", code)), imports={})

    for visibility, tree in USE.findall(code):
        for leaf in flattened(tree):
            path, _, alias = leaf.partition(" as ")
            path = path.removesuffix("::self")
            module.imports[alias or path.split("::")[-1]] = path

            is_from_child = not path.startswith(("crate::", "super::"))
            if not (is_from_child and (visibility or file.name == "mod.rs")):
                module.uses.append(path)
    return module


def read_library() -> dict[Name, Module]:
    modules = {}
    for file in sorted(Path("src").rglob("*.rs")):
        name = file.with_suffix("").parts[1:]
        if name[-1] == "mod" or name == ("lib",):
            name = name[:-1]
        if name[:1] != ("bin",) and "tests" not in name:
            modules[name] = read_module(file)
    return modules


def definer(modules: dict[Name, Module], start: Name, path: str) -> Name:
    """The module that defines what `path` means in `start`; `start` itself for another crate's."""
    here = start
    for segment in path.split("::"):
        imported = modules[here].imports.get(segment)
        if segment == "crate":
            here = ()
        elif segment == "super":
            here = here[:-1]
        elif (*here, segment) in modules:
            here = (*here, segment)
        elif imported and not imported.startswith(segment):
            here = definer(modules, here, imported)
        elif segment != "self":
            break
    return here


def problems(modules: dict[Name, Module]) -> Iterator[str]:
    inside_parts: TopologicalSorter[Path] = TopologicalSorter()
    for name, module in modules.items():
        if not name:
            continue
        if name[0] not in ORDER:
            yield f"{module.file}: give `{name[0]}` a place in ORDER, in .ci/layers.py"
            continue

        later_parts = ORDER[ORDER.index(name[0]) + 1 :]
        used = {definer(modules, name, path) for path in module.uses}
        for other in sorted(used - {name, ()}):
            if other[0] == name[0]:
                inside_parts.add(module.file, modules[other].file)
            elif other[0] in later_parts:
                yield f"{module.file}: uses {modules[other].file}, but `{other[0]}` comes after `{name[0]}`"

    try:
        inside_parts.prepare()
    except CycleError as error:
        circle = reversed(error.args[1])
        yield "a circle of imports: " + " uses ".join(map(str, circle))


def main() -> int:
    status = 0
    for problem in problems(read_library()):
        print(problem)
        status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
