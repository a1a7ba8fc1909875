"""Handoffs between agent sessions, over the `handoff` binary.

`Ledger` is the client for an orchestrator, and `handoff_ledger.types` describes its data. `HandoffTracker` and
`HandoffProtocol` put handoffs into the options of an agent.
"""

from ._errors import DamagedError, HandoffError, IoError, RefusedError, UsageError
from ._ledger import Ledger, Reply
from .handoff import HandoffDocument, HandoffProtocol, HandoffTracker, SearchHints

__all__ = [
    "DamagedError",
    "HandoffDocument",
    "HandoffError",
    "HandoffProtocol",
    "HandoffTracker",
    "IoError",
    "Ledger",
    "RefusedError",
    "Reply",
    "SearchHints",
    "UsageError",
]
