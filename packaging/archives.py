"""Writes tar and zip files. Times and owners are fixed, so the same files give the same bytes."""

import calendar
import dataclasses
import gzip
import hashlib
import io
import stat
import tarfile
import zipfile
from pathlib import Path

from binaries import Binary
from project import LICENCES, README, Project

# A zip file cannot hold a time before 1980, in any time zone.
FIXED_TIME = (2000, 1, 1, 0, 0, 0)
ZIP_MADE_ON_UNIX = 3


@dataclasses.dataclass(frozen=True)
class Member:
    """A file in a package. Its mode is not read from the disk, since Windows keeps none."""

    name: str
    content: bytes
    is_executable: bool = False

    @property
    def mode(self) -> int:
        return 0o755 if self.is_executable else 0o644

    def under(self, folder: str) -> "Member":
        return dataclasses.replace(self, name=f"{folder}/{self.name}")


def program(binary: Binary) -> Member:
    return Member(binary.platform.program, binary.content, is_executable=True)


def licences() -> list[Member]:
    return [Member(path.name, path.read_bytes()) for path in LICENCES]


def readme() -> Member:
    return Member("README.md", README.read_bytes())


def write_tar(path: Path, members: list[Member]) -> None:
    with (
        gzip.GzipFile(path, "wb", compresslevel=6, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        for member in members:
            entry = tarfile.TarInfo(member.name)
            entry.size = len(member.content)
            entry.mode = member.mode
            entry.mtime = calendar.timegm(FIXED_TIME)
            tar.addfile(entry, io.BytesIO(member.content))


def write_zip(path: Path, members: list[Member]) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for member in members:
            entry = zipfile.ZipInfo(member.name, FIXED_TIME)
            entry.create_system = ZIP_MADE_ON_UNIX
            entry.external_attr = (stat.S_IFREG | member.mode) << 16
            archive.writestr(entry, member.content, zipfile.ZIP_DEFLATED)


def write_archive(project: Project, binary: Binary, out: Path) -> Path:
    """Writes the release archive. `[package.metadata.binstall]` in Cargo.toml must name it in the same way."""
    folder = f"{project.name}-{project.version}-{binary.platform.target}"
    files = [program(binary), readme(), *licences()]
    members = [file.under(folder) for file in files]

    if binary.platform.node_os == "win32":
        path = out / f"{folder}.zip"
        write_zip(path, members)
    else:
        path = out / f"{folder}.tar.gz"
        write_tar(path, members)
    return path


def write_checksum(archive: Path) -> Path:
    """Writes the line that `sha256sum --check` reads."""
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()

    path = archive.with_name(f"{archive.name}.sha256")
    path.write_bytes(f"{digest}  {archive.name}\n".encode())
    return path
