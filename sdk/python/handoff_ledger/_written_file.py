"""Finds the file that an agent wrote, wherever its shell has gone since."""

from pathlib import Path


class WrittenFile:
    """The file at `path`, as an agent that is yet to start will leave it.

    A hook is only told the agent's current folder. The agent started either in ours, or in one that its options name.
    """

    def __init__(self, path: Path, our_folder: Path) -> None:
        self._path = path
        self._our_folder = our_folder
        self._first_modified = _modified(our_folder / path)

    def folder(self, agents_folder: Path) -> Path:
        """The folder that the agent started in, as far as the file tells."""
        candidates = [*_up_to_project_top(agents_folder), self._our_folder]

        if self._path.is_absolute():
            holders = [folder for folder in candidates if self._path.is_relative_to(folder)]
            return max(holders, key=lambda folder: len(folder.parts), default=self._our_folder)

        modified = _modified(self._our_folder / self._path)
        if modified is not None and modified != self._first_modified:
            return self._our_folder

        for folder in candidates:
            if (folder / self._path).is_file():
                return folder
        return self._our_folder


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.is_file() else None


def _up_to_project_top(start: Path) -> list[Path]:
    """A folder and its parents within a project. Outside any, a file further up is someone else's."""
    folders = []
    for folder in (start, *start.parents):
        folders.append(folder)
        if (folder / ".git").exists() or (folder / ".handoff").exists():
            return folders
    return [start]
