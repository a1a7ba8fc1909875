"""The archive, as a person and as `cargo binstall` find it."""

import shutil
from pathlib import Path

import pytest
from support import HEADERS, PACKAGE, VERSION, Machine


def test_the_archive_matches_its_checksum_and_runs(release: Path, machine: Machine) -> None:
    shutil.copytree(release / "archives", machine.project, dirs_exist_ok=True)
    [archive] = machine.project.glob("*.tar.gz")

    assert machine.ok("sha256sum", "--check", "--strict", f"{archive.name}.sha256") == f"{archive.name}: OK\n"

    machine.ok("tar", "-xzf", archive, "-C", machine.home)
    [folder] = machine.home.iterdir()
    assert {path.name for path in folder.iterdir()} == {"handoff", "README.md", "LICENSE-APACHE", "LICENSE-MIT"}
    machine.assert_is_handoff(folder / "handoff")


@pytest.mark.parametrize("target", HEADERS)
def test_the_binstall_metadata_leads_to_the_binary(stand_in_release: Path, tmp_path: Path, target: str) -> None:
    table = PACKAGE["metadata"]["binstall"]
    table = table | table["overrides"].get(target, {})
    variables = {
        "repo": "REPO",
        "name": PACKAGE["name"],
        "version": VERSION,
        "target": target,
        "bin": "handoff",
        "binary-ext": ".exe" if "windows" in target else "",
    }

    def fill(template: str) -> str:
        return template.replace("{ ", "{").replace(" }", "}").format_map(variables)

    folder, _, name = fill(table["pkg-url"]).rpartition("/")
    assert folder == f"REPO/releases/download/v{VERSION}"

    archive_format = {"tgz": "gztar", "zip": "zip"}[table["pkg-fmt"]]
    shutil.unpack_archive(stand_in_release / "archives" / name, tmp_path, archive_format)
    assert (tmp_path / fill(table["bin-dir"])).read_bytes() == HEADERS[target]
