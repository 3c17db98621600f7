"""Each visitor's record and options before they press Run, kept in memory so that a reload does not lose them."""

from typing import Any

from raingate.data import Record

MOST_DRAFTS, MOST_VALUES = 100, 20_000_000  # of all visitors together

_drafts: dict[str, tuple[Record, dict[str, Any]]] = {}  # oldest first


def remember(visitor: str, record: Record, options: dict[str, Any]) -> None:
    _drafts.pop(visitor, None)
    if record.frame.size <= MOST_VALUES:
        _drafts[visitor] = record, options
    while len(_drafts) > MOST_DRAFTS or sum(kept.frame.size for kept, _ in _drafts.values()) > MOST_VALUES:
        del _drafts[next(iter(_drafts))]


def recall(visitor: str) -> tuple[Record, dict[str, Any]] | None:
    return _drafts.get(visitor)
