#!/usr/bin/env python3
"""Builds the release archive with its checksum, the wheel and the npm packages. It publishes nothing."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from archives import write_archive, write_checksum
from binaries import Binary
from npm_packages import write_main_package, write_platform_package
from project import ROOT, Project, ReleaseError
from wheels import write_wheel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--binary",
        type=Path,
        action="append",
        metavar="FILE",
        help="package this binary, and build none; give it once for each platform",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=ROOT / "target/dist",
        metavar="DIR",
        help="a new or empty folder for the packages (default: target/dist)",
    )
    arguments = parser.parse_args()

    try:
        release(arguments.binary, arguments.out)
    except ReleaseError as error:
        sys.exit(str(error))


def release(paths: list[Path] | None, out: Path) -> None:
    # Whatever is in the folder gets published, so nothing older may be left in it.
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ReleaseError(f"{out} is not an empty folder", "remove it, or name another with --out")

    project = Project.read()
    binaries = read_binaries(paths or [build_binary()], project)

    # A run that fails must not leave half a release.
    with tempfile.TemporaryDirectory() as scratch:
        packages = write_packages(project, binaries, Path(scratch))
        try:
            out.mkdir(parents=True, exist_ok=True)
            for folder in Path(scratch).iterdir():
                shutil.move(folder, out)
        except OSError as error:
            raise ReleaseError(f"cannot write to {out}: {error}", "name another folder with --out") from error

        for package in packages:
            print(out / package.relative_to(scratch))

    if project.repository is None:
        print("note: Cargo.toml has no `repository`, which `cargo binstall` needs to find the archives")


def build_binary() -> Path:
    if shutil.which("cargo") is None:
        raise ReleaseError("cargo is not on the PATH", "install Rust, or name a built handoff with --binary")

    # Cargo's settings can move the binary, so its own report is asked where that is.
    command = ["cargo", "build", "--release", "--locked", "--message-format=json-render-diagnostics"]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=False)
    if done.returncode != 0:
        raise ReleaseError("`cargo build --release --locked` failed", "correct what it reports above")

    messages = [json.loads(line) for line in done.stdout.splitlines()]
    [executable] = [message["executable"] for message in messages if message.get("executable")]
    return Path(executable)


def read_binaries(paths: list[Path], project: Project) -> list[Binary]:
    by_target: dict[str, Binary] = {}
    for path in paths:
        binary = Binary.read(path, project)
        target = binary.platform.target
        if target in by_target:
            raise ReleaseError(f"{path} is a second binary for {target}", "give --binary once for each platform")
        by_target[target] = binary

    return list(by_target.values())


def write_packages(project: Project, binaries: list[Binary], out: Path) -> list[Path]:
    """Each folder holds what is published to one place."""
    for folder in ["archives", "wheels", "npm"]:
        (out / folder).mkdir()

    packages = [write_main_package(project, out / "npm")]
    for binary in binaries:
        packages.append(write_platform_package(project, binary, out / "npm"))
        packages.append(write_wheel(project, binary, out / "wheels"))

        archive = write_archive(project, binary, out / "archives")
        packages.append(archive)
        packages.append(write_checksum(archive))

    return packages


if __name__ == "__main__":
    main()
