"""What the manifests say about the release, and the files that every package holds."""

import dataclasses
import re
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "packaging/README.md"
LICENCES = [ROOT / "LICENSE-APACHE", ROOT / "LICENSE-MIT"]

# The versions that Cargo, npm and Python can all spell.
VERSION = re.compile(r"\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?")


class ReleaseError(Exception):
    """Why the release cannot be built, and what to do about it."""

    def __init__(self, cause: str, hint: str) -> None:
        super().__init__(f"error: {cause}\nhint: {hint}")


@dataclasses.dataclass(frozen=True)
class Project:
    """The `[package]` table of Cargo.toml."""

    name: str
    version: str
    description: str
    license: str
    repository: str | None

    @classmethod
    def read(cls) -> "Project":
        package = read_toml(ROOT / "Cargo.toml")["package"]

        if not VERSION.fullmatch(package["version"]):
            raise ReleaseError(
                f"the version {package['version']} cannot be used for a wheel",
                "in Cargo.toml, write it as 1.2.3, or end that with -alpha.N, -beta.N or -rc.N",
            )

        return cls(
            name=package["name"],
            version=package["version"],
            description=package["description"],
            license=package["license"],
            repository=package.get("repository"),
        )


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))
