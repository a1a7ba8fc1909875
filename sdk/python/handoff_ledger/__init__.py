"""Handoffs between agent sessions, over the `handoff` binary."""

from ._binary import HandoffError
from .handoff import HandoffDocument, HandoffProtocol, HandoffTracker, SearchHints

__all__ = ["HandoffDocument", "HandoffError", "HandoffProtocol", "HandoffTracker", "SearchHints"]
