"""The names of `harness_skills.handoff`, so that its users change only the package in their import."""

from ._binary import AnyPath
from ._convert import HANDOFF_PATH
from ._document import HandoffDocument, SearchHints
from ._errors import HandoffError
from ._protocol import HandoffProtocol
from ._tracker import JSONL_PATH, HandoffTracker

__all__ = [
    "HANDOFF_PATH",
    "JSONL_PATH",
    "AnyPath",
    "HandoffDocument",
    "HandoffError",
    "HandoffProtocol",
    "HandoffTracker",
    "SearchHints",
]
