"""The platforms that are released, and which of them a binary was built for."""

import dataclasses
import re
import subprocess
from pathlib import Path

from project import Project, ReleaseError


@dataclasses.dataclass(frozen=True)
class Platform:
    """One platform, by the names that Rust, Node and Python have for it."""

    target: str
    node_os: str
    node_cpu: str
    wheel_tag: str
    # The processor's number in the system's executable format.
    machine: int

    @property
    def program(self) -> str:
        return "handoff.exe" if self.node_os == "win32" else "handoff"


# The macOS versions are the oldest that Rust builds for by default.
PLATFORMS = [
    Platform("x86_64-unknown-linux-gnu", "linux", "x64", "manylinux_2_{glibc}_x86_64", machine=0x3E),
    Platform("aarch64-unknown-linux-gnu", "linux", "arm64", "manylinux_2_{glibc}_aarch64", machine=0xB7),
    Platform("x86_64-apple-darwin", "darwin", "x64", "macosx_10_12_x86_64", machine=0x01000007),
    Platform("aarch64-apple-darwin", "darwin", "arm64", "macosx_11_0_arm64", machine=0x0100000C),
    Platform("x86_64-pc-windows-msvc", "win32", "x64", "win_amd64", machine=0x8664),
]

# Installers know no manylinux tag below this for arm64.
OLDEST_GLIBC = 17


@dataclasses.dataclass(frozen=True)
class Binary:
    """A built `handoff`."""

    content: bytes
    platform: Platform
    wheel_tag: str

    @classmethod
    def read(cls, path: Path, project: Project) -> "Binary":
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ReleaseError(
                f"cannot read {path}: {error.strerror}",
                "give --binary a built handoff, or leave it out to build one",
            ) from error

        platform = platform_of(content)
        if platform is None:
            targets = ", ".join(known.target for known in PLATFORMS)
            raise ReleaseError(f"{path} is no program for a platform that is released", f"build for one of {targets}")

        wheel_tag = platform.wheel_tag
        if platform.node_os == "linux":
            wheel_tag = wheel_tag.format(glibc=glibc_needed(path, content))

        check_version(path, project)
        return cls(content, platform, wheel_tag)


def platform_of(content: bytes) -> Platform | None:
    """Reads the header, so that a binary cannot be released under another platform's name."""

    def number(offset: int, size: int) -> int:
        return int.from_bytes(content[offset : offset + size], "little")

    if content.startswith(b"\x7fELF"):
        node_os = "linux"
        machine = number(18, 2)
    elif content.startswith(b"\xcf\xfa\xed\xfe"):
        node_os = "darwin"
        machine = number(4, 4)
    elif content.startswith(b"MZ"):
        node_os = "win32"
        pe_header = number(0x3C, 4)
        machine = number(pe_header + 4, 2)
    else:
        return None

    for platform in PLATFORMS:
        if platform.node_os == node_os and platform.machine == machine:
            return platform
    return None


def glibc_needed(path: Path, content: bytes) -> int:
    """The minor number of the newest glibc whose symbols the binary names."""
    minors = [int(minor) for minor in re.findall(rb"\0GLIBC_2\.(\d+)", content)]
    if not minors:
        raise ReleaseError(f"{path} is not linked against glibc", "build for a target that ends in -linux-gnu")
    return max(OLDEST_GLIBC, *minors)


def check_version(path: Path, project: Project) -> None:
    """Refuses a binary that is left over from another version, if it can be run here."""
    try:
        done = subprocess.run([path.resolve(), "--version"], capture_output=True, text=True, check=False)
    except OSError as error:
        print(f"note: the version of {path} is not checked, since it does not run here: {error.strerror}")
        return

    expected = f"handoff {project.version}"
    printed = (done.stdout or done.stderr).strip()
    if printed != expected:
        raise ReleaseError(f"{path} --version prints `{printed}`, not `{expected}`", "build it from this checkout")
