"""Anything that a user can name as data, to a record."""

from collections.abc import Iterable
from typing import Any

from raingate.data.options import ReadOptions
from raingate.data.reading import amend, read_files
from raingate.data.record import Record
from raingate.data.sources import Source

DEMO_PREFIX = "demo:"


def read(paths: Source | Iterable[Source] | Record, **options: Any) -> Record:
    """Read one file or several as a record, or amend a record. The options are the fields of `ReadOptions`.

    Raises `Question` if the files cannot be read without an answer, and `InputError` if they cannot be read at all.
    """
    settings = ReadOptions.from_dict(options)
    if isinstance(paths, Record):
        return amend(paths, settings)
    sources = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    if len(sources) == 1 and str(sources[0]).startswith(DEMO_PREFIX):
        from raingate.workflows.demos import demo  # slow to import, for the models behind the synthetic records

        return amend(demo(str(sources[0]).removeprefix(DEMO_PREFIX)), settings)
    return read_files(sources, settings)
