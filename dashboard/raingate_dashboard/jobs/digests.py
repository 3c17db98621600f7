"""Tell, without opening their files, which runs can be compared and which are the same."""

import hashlib
import json

import pandas as pd

from raingate import __version__
from raingate.data import Record
from raingate.runs import Settings


def _digest(record: Record, *facts: object) -> str:
    values = pd.util.hash_array(record.frame.to_numpy().ravel()).tobytes()
    ends = [str(record.frame.index[row]) for row in (0, -1)]
    return hashlib.sha256(values + json.dumps([ends, facts]).encode()).hexdigest()


def basis(record: Record, settings: Settings) -> str:
    """Equal for runs on the same data and periods."""
    return _digest(record, *map(settings.to_dict().get, ("target", "test_from", "warm_up")))


def recipe(record: Record, settings: Settings) -> str:
    """Equal for fits that must give equal results. Empty unless the record is a demo, which alone has a credit."""
    return _digest(record, __version__, settings.to_dict(), record.to_dataset().attrs) if record.credit else ""
