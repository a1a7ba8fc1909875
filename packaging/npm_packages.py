"""Writes the npm packages: one for each binary, and the main one with the TypeScript SDK and the launcher."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from archives import Member, licences, program, readme, write_tar
from binaries import PLATFORMS, Binary, Platform
from project import ROOT, Project, ReleaseError

SDK = ROOT / "sdk/typescript"
LAUNCHER = ROOT / "packaging/npm/handoff.js"


def package_name(project: Project, platform: Platform) -> str:
    """The launcher and the SDK make the same name from `process.platform` and `process.arch`."""
    return f"{project.name}-{platform.node_os}-{platform.node_cpu}"


def write_platform_package(project: Project, binary: Binary, out: Path) -> Path:
    platform = binary.platform
    manifest = {
        "name": package_name(project, platform),
        "version": project.version,
        "description": f"The handoff binary for {platform.target}. Install {project.name}, which chooses it",
        "license": project.license,
        "os": [platform.node_os],
        "cpu": [platform.node_cpu],
        # Yarn would otherwise keep the package zipped, and the binary could not be run.
        "preferUnplugged": True,
    }
    if platform.node_os == "linux":
        manifest["libc"] = ["glibc"]

    return write_package(project, manifest, [program(binary).under("bin")], out)


def write_main_package(project: Project, out: Path) -> Path:
    manifest = json.loads((SDK / "package.json").read_text(encoding="utf-8"))
    if manifest["version"] != project.version:
        raise ReleaseError(
            f"sdk/typescript/package.json has version {manifest['version']}, and Cargo.toml has {project.version}",
            f"run `npm version --no-git-tag-version {project.version}` in sdk/typescript",
        )

    # These need the SDK's sources, which are not in the package.
    del manifest["scripts"]
    del manifest["devDependencies"]

    launcher = Member(f"bin/{LAUNCHER.name}", LAUNCHER.read_bytes(), is_executable=True)
    manifest["description"] = project.description
    manifest["files"].append("bin")
    # `npx NAME` runs a package's only command, whatever that is called.
    manifest["bin"] = {"handoff": launcher.name}
    # The checkout's manifest lacks these, or `npm ci` would ask the registry for a version that is not released.
    manifest["optionalDependencies"] = {package_name(project, platform): project.version for platform in PLATFORMS}

    return write_package(project, manifest, [launcher, *compile_sdk()], out)


def write_package(project: Project, manifest: dict[str, Any], files: list[Member], out: Path) -> Path:
    if project.repository:
        manifest = manifest | {"repository": {"type": "git", "url": f"git+{project.repository}"}}

    manifest_text = json.dumps(manifest, indent=2) + "\n"
    members = [Member("package.json", manifest_text.encode()), *files, readme(), *licences()]

    path = out / f"{manifest['name']}-{project.version}.tgz"
    write_tar(path, [member.under("package") for member in members])
    return path


def compile_sdk() -> list[Member]:
    if not (SDK / "node_modules").exists():
        npm("ci", "--no-audit", "--no-fund")

    # The checkout's own dist/ may hold the output of sources that are gone.
    with tempfile.TemporaryDirectory() as scratch:
        npm("run", "--silent", "prepack", "--", "--outDir", scratch)

        paths = sorted(path for path in Path(scratch).rglob("*") if path.is_file())
        return [Member(f"dist/{path.relative_to(scratch).as_posix()}", path.read_bytes()) for path in paths]


def npm(*arguments: str) -> None:
    # On Windows it is npm.cmd, which only a search finds.
    found = shutil.which("npm")
    if found is None:
        raise ReleaseError("npm is not on the PATH, and the SDK is compiled with it", "install Node.js 20 or later")

    done = subprocess.run([found, *arguments], cwd=SDK, check=False)
    if done.returncode != 0:
        raise ReleaseError(f"`npm {' '.join(arguments)}` failed in sdk/typescript", "correct what it reports above")
