"""Anything that a user can name as data, to a record."""

from typing import Unpack

from raingate.data.keywords import ReadKeywords
from raingate.data.options import ReadOptions
from raingate.data.reading import Data, read_data, sources_in
from raingate.data.record import Record

DEMO_PREFIX = "demo:"


def read(paths: Data, **options: Unpack[ReadKeywords]) -> Record:
    """Read data as a record, with water in mm/day and temperature in °C.

    Args:
        paths: A file, a pandas DataFrame, an xarray Dataset, or a list of these to be joined on their dates. A demo
            is named as in ``"demo:fulda"``. A record is amended by the options.
        options: The fields of `ReadOptions`, such as ``area`` in km², ``units={"Q": "m3/s"}`` or ``step="1h"``.

    Raises:
        Question: If the data cannot be read without an answer. It names the option that gives one.
        InputError: If they cannot be read at all.
    """
    settings = ReadOptions.from_dict(options)
    if isinstance(paths, Record):
        return read_data(paths, settings)
    sources = sources_in(paths)
    if len(sources) == 1 and isinstance(first := sources[0], str) and first.startswith(DEMO_PREFIX):
        from raingate.workflows.demos import demo  # slow to import, for the models behind the synthetic records

        return read_data(demo(first.removeprefix(DEMO_PREFIX)), settings)
    return read_data(sources, settings)
