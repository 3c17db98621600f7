"""A batch folder's memory: which run file belongs to which fit, and what went into it."""

import hashlib
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from raingate.errors import InputError
from raingate.outputs import RUN, is_replaceable
from raingate.workflows.batch.task import Result
from raingate.writing import write_atomically

LEDGER = "ledger.jsonl"


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


@dataclass
class Entry:
    source: str  # the data file's full path
    model: str
    recipe: str  # a digest of the data, the settings and Raingate's version; empty if it cannot be vouched for
    run: str = ""  # the run file's name
    checksum: str = ""  # of the run file
    row: dict[str, Any] = field(default_factory=dict)


class Ledger:
    """A line is appended as each fit ends, and the last line on a run file counts. A kill costs at most one line."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._path = folder / LEDGER
        self._entries: dict[str, Entry] = {}
        for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
            with suppress(ValueError, TypeError):
                entry = Entry(**json.loads(line))
                if entry.run == Path(entry.run).name:
                    self._entries[entry.run] = entry

    @property
    def files(self) -> set[str]:
        return set(self._entries)

    def claim(self, wanted: Sequence[Entry], titles: Sequence[str]) -> None:
        """Give each fit the run file that it had before, even if its data have moved, or else a name that is free.

        A name is given up if something other than a run has since been put there.
        """
        self._entries = {run: entry for run, entry in self._entries.items() if is_replaceable(self._folder / run, RUN)}
        unclaimed = dict(self._entries)
        for key in (lambda entry: (entry.source, entry.model), lambda entry: (entry.recipe or id(entry), entry.model)):
            earlier = {key(entry): entry.run for entry in unclaimed.values()}
            for entry in wanted:
                if not entry.run and (run := earlier.pop(key(entry), "")):
                    entry.run = unclaimed.pop(run).run
        taken = {name.casefold() for name in (*self._entries, *(path.name for path in self._folder.iterdir()))}
        for entry, title in zip(wanted, titles, strict=True):
            if not entry.run:
                stem = re.sub(r"[^\w+]+", "-", title).strip("-+").encode()[:150].decode(errors="ignore") or "run"
                names = (f"{stem}-{number}.nc" if number > 1 else f"{stem}.nc" for number in count(1))
                entry.run = next(name for name in names if name.casefold() not in taken)
                taken.add(entry.run.casefold())
                self._entries[entry.run] = Entry(entry.source, entry.model, "", entry.run)
        write_atomically(self._path, b"".join(map(_line, self._entries.values())))

    def finished(self, entry: Entry) -> dict[str, Any] | None:
        """The fit's row, if nothing that went into it has changed and its run file is as it was written."""
        earlier = self._entries[entry.run]
        if entry.recipe and entry.recipe == earlier.recipe:
            with suppress(OSError):
                if checksum((self._folder / entry.run).read_bytes()) == earlier.checksum:
                    return earlier.row
        return None

    def keep(self, entry: Entry, result: Result) -> None:
        write_atomically(self._folder / entry.run, result.content)
        entry.checksum = checksum(result.content)
        entry.row = result.row
        try:
            with self._path.open("ab") as file:
                file.write(_line(entry))
        except OSError as error:
            raise InputError(f"Could not write {self._path}: {error.strerror}.") from error


def _line(entry: Entry) -> bytes:
    return json.dumps(asdict(entry)).encode() + b"\n"
