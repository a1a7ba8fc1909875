"""Writes the wheel: the Python SDK and the binary.

maturin builds the wheel for `pip install ./sdk/python`, but it cannot wrap a binary that is already built.
"""

import base64
import hashlib
from pathlib import Path

from archives import Member, licences, program, write_zip
from binaries import Binary
from project import LICENCES, README, ROOT, Project, ReleaseError, read_toml

SDK = ROOT / "sdk/python"
MODULE = "handoff_ledger"
KNOWN_KEYS = {"name", "description", "requires-python", "license", "dynamic", "optional-dependencies"}


def write_wheel(project: Project, binary: Binary, out: Path) -> Path:
    stem = f"{MODULE}-{python_version(project)}"
    tag = f"py3-none-{binary.wheel_tag}"
    dist_info = f"{stem}.dist-info"

    wheel_file = f"Wheel-Version: 1.0\nGenerator: {project.name}\nRoot-Is-Purelib: false\nTag: {tag}\n"
    # `uvx NAME` runs the command that has the package's name.
    entry_points = f"[console_scripts]\n{project.name} = {MODULE}._command:main\n"

    members = [
        *sdk_files(),
        program(binary).under(f"{stem}.data/scripts"),
        *[licence.under(f"{dist_info}/licenses") for licence in licences()],
        Member(f"{dist_info}/METADATA", metadata(project).encode()),
        Member(f"{dist_info}/WHEEL", wheel_file.encode()),
        Member(f"{dist_info}/entry_points.txt", entry_points.encode()),
    ]
    members.append(record(f"{dist_info}/RECORD", members))

    path = out / f"{stem}-{tag}.whl"
    write_zip(path, members)
    return path


def python_version(project: Project) -> str:
    return project.version.replace("-alpha.", "a").replace("-beta.", "b").replace("-rc.", "rc")


def sdk_files() -> list[Member]:
    sources = [*(SDK / MODULE).rglob("*.py"), SDK / MODULE / "py.typed"]
    members = [Member(path.relative_to(SDK).as_posix(), path.read_bytes()) for path in sorted(sources)]

    command = ROOT / "packaging/python/_command.py"
    members.append(Member(f"{MODULE}/{command.name}", command.read_bytes()))
    return members


def metadata(project: Project) -> str:
    table = read_toml(SDK / "pyproject.toml")["project"]

    unknown_keys = sorted(table.keys() - KNOWN_KEYS)
    if unknown_keys:
        raise ReleaseError(
            f"the wheel would lack `{unknown_keys[0]}` of sdk/python/pyproject.toml",
            "add it to `metadata` and `KNOWN_KEYS` in packaging/wheels.py",
        )

    lines = [
        "Metadata-Version: 2.4",
        f"Name: {table['name']}",
        f"Version: {python_version(project)}",
        f"Summary: {table['description']}",
        f"Requires-Python: {table['requires-python']}",
        f"License-Expression: {table['license']}",
        *[f"License-File: {path.name}" for path in LICENCES],
        "Description-Content-Type: text/markdown",
    ]
    if project.repository:
        lines.append(f"Project-URL: Repository, {project.repository}")

    for extra, requirements in table["optional-dependencies"].items():
        lines.append(f"Provides-Extra: {extra}")
        for requirement in requirements:
            lines.append(f"Requires-Dist: {only_with_extra(requirement, extra)}")

    return "\n".join(lines) + "\n\n" + README.read_text(encoding="utf-8")


def only_with_extra(requirement: str, extra: str) -> str:
    package, _, marker = requirement.partition(";")
    if marker:
        return f"{package}; ({marker.strip()}) and extra == '{extra}'"
    return f"{package}; extra == '{extra}'"


def record(name: str, members: list[Member]) -> Member:
    """The list of files by which installers check a wheel, and later remove it."""
    lines = []
    for member in members:
        digest = hashlib.sha256(member.content).digest()
        encoded = base64.urlsafe_b64encode(digest).rstrip(b"=").decode()
        lines.append(f"{member.name},sha256={encoded},{len(member.content)}\n")

    lines.append(f"{name},,\n")
    return Member(name, "".join(lines).encode())
