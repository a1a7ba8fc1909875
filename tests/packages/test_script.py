"""What the release script takes from the manifests, and what it refuses."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from support import ELF_START, ROOT, VERSION, Finished, manifest_of, run_script, stand_in_binary

TARGET = "aarch64-apple-darwin"


@pytest.fixture
def checkout(tmp_path: Path) -> Path:
    """A copy of what the script reads, for a test to edit."""
    copy = tmp_path / "checkout"
    for folder in ["packaging", "sdk"]:
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("node_modules"))
    for file in ["Cargo.toml", "LICENSE-APACHE", "LICENSE-MIT"]:
        shutil.copy(ROOT / file, copy)

    (copy / "sdk/typescript/node_modules").symlink_to(ROOT / "sdk/typescript/node_modules")
    return copy


def edit(path: Path, old: str, new: str) -> None:
    path.write_text(path.read_text().replace(old, new, 1))


def release_from(checkout: Path) -> Finished:
    return run_script("--binary", stand_in_binary(checkout, TARGET), "--out", checkout / "out", root=checkout)


def assert_refused(done: Finished, cause: str) -> None:
    assert done.returncode == 1
    assert cause in done.stderr
    assert "\nhint: " in done.stderr
    assert "Traceback" not in done.stderr


def test_the_same_binary_gives_the_same_packages(checkout: Path, stand_in_release: Path) -> None:
    release_from(checkout)

    packages = list((checkout / "out").glob("*/*"))
    assert len(packages) == 5
    for package in packages:
        assert package.read_bytes() == (stand_in_release / package.parent.name / package.name).read_bytes()


def test_without_a_binary_it_packages_the_one_that_cargo_reports(tmp_path: Path) -> None:
    library = json.dumps({"reason": "compiler-artifact", "executable": None})
    program = json.dumps({"reason": "compiler-artifact", "executable": str(stand_in_binary(tmp_path, TARGET))})

    cargo = tmp_path / "cargo"
    cargo.write_text(f"#!/bin/sh\necho '{library}'\necho '{program}'\n")
    cargo.chmod(0o755)
    path = os.pathsep.join([str(tmp_path), os.environ["PATH"]])

    assert f"{TARGET}.tar.gz\n" in run_script("--out", tmp_path / "out", path=path).stdout

    cargo.write_text("#!/bin/sh\nexit 101\n")
    assert_refused(run_script("--out", tmp_path / "other", path=path), "`cargo build --release --locked` failed")


def test_a_prerelease_and_a_repository_reach_the_packages(checkout: Path) -> None:
    edit(checkout / "Cargo.toml", f'"{VERSION}"', '"9.0.0-rc.1"')
    edit(checkout / "sdk/typescript/package.json", VERSION, "9.0.0-rc.1")
    if "\nrepository = " not in (checkout / "Cargo.toml").read_text():
        edit(checkout / "Cargo.toml", "[package]", '[package]\nrepository = "https://example.org/handoff"')

    release_from(checkout)

    manifest = manifest_of(checkout / "out/npm/handoff-ledger-9.0.0-rc.1.tgz")
    assert set(manifest["optionalDependencies"].values()) == {"9.0.0-rc.1"}
    assert manifest["repository"]["url"].startswith("git+https://")

    with zipfile.ZipFile(checkout / "out/wheels/handoff_ledger-9.0.0rc1-py3-none-macosx_11_0_arm64.whl") as wheel:
        metadata = wheel.read("handoff_ledger-9.0.0rc1.dist-info/METADATA").decode()
    assert "\nProject-URL: Repository, https://" in metadata
    assert "\nRequires-Dist: claude-agent-sdk; extra == 'claude'\n" in metadata


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("Cargo.toml", f'"{VERSION}"', '"9.0.0-nightly"', "cannot be used for a wheel"),
        ("sdk/typescript/package.json", VERSION, "9.0.0", "package.json has version 9.0.0"),
        ("sdk/python/pyproject.toml", "[project]", '[project]\ndependencies = ["a"]', "would lack `dependencies`"),
        ("sdk/typescript/src/index.ts", "./journal", "./missing", "failed in sdk/typescript"),
    ],
)
def test_a_faulty_checkout_leaves_no_packages(checkout: Path, file: str, old: str, new: str, cause: str) -> None:
    edit(checkout / file, old, new)

    assert_refused(release_from(checkout), cause)
    assert not (checkout / "out").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        (b"#!/bin/sh\n", "no program for a platform that is released"),
        (ELF_START + b"\xf3\0GLIBC_2.27\0", "no program for a platform that is released"),
        (ELF_START + b"\x3e\0", "not linked against glibc"),
    ],
    ids=["missing", "script", "riscv", "musl"],
)
def test_a_file_that_is_no_released_binary_is_refused(tmp_path: Path, content: bytes | None, cause: str) -> None:
    binary = tmp_path / "handoff"
    if content is not None:
        binary.write_bytes(content)

    assert_refused(run_script("--binary", binary, "--out", tmp_path / "out"), cause)


def test_a_binary_of_another_version_is_refused(tmp_path: Path) -> None:
    assert_refused(run_script("--binary", "/bin/true", "--out", tmp_path), f"not `handoff {VERSION}`")


def test_two_binaries_for_one_platform_are_refused(tmp_path: Path) -> None:
    binary = stand_in_binary(tmp_path, TARGET)

    done = run_script("--binary", binary, "--binary", binary, "--out", tmp_path / "out")

    assert_refused(done, f"a second binary for {TARGET}")


def test_a_folder_that_holds_files_is_refused(tmp_path: Path) -> None:
    binary = stand_in_binary(tmp_path, TARGET)

    assert_refused(run_script("--binary", binary, "--out", tmp_path), "not an empty folder")


def test_a_missing_tool_is_named(tmp_path: Path) -> None:
    binary = stand_in_binary(tmp_path, TARGET)
    out = tmp_path / "out"

    assert_refused(run_script("--out", out, path=str(tmp_path)), "cargo is not on the PATH")
    assert_refused(run_script("--binary", binary, "--out", out, path=str(tmp_path)), "npm is not on the PATH")
