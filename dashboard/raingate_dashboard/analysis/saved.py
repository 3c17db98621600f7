"""One visitor's choices and uploads in the data folder."""

import hashlib
import json
import logging
import threading
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from raingate.data import Upload
from raingate.errors import InputError
from raingate.writing import write_atomically

Entry = Sequence[str]  # an upload's name, and the digest under which it is stored

MOST_BYTES = 1_000_000_000  # of one visitor's uploads
_CLAIM_SECONDS = 60  # an upload that no choice names by then is deleted

_open: "WeakValueDictionary[Path, Saved]" = WeakValueDictionary()
_writer = ThreadPoolExecutor(1, thread_name_prefix="raingate-analysis")


class Saved:
    """Values by the path of their node. A visitor's tabs share one, and each writes only what it changes.

    With no folder, as in a brief, nothing is kept.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self.values: dict[str, dict[str, Any]] = {}
        self._lock = threading.Lock()
        self._due = False
        if folder and (folder / "analysis.json").is_file():
            try:
                self.values = json.loads((folder / "analysis.json").read_bytes())
            except (OSError, ValueError):
                logging.getLogger("raingate").warning("Skipped the analysis in %s, which is damaged.", folder)

    @staticmethod
    def of(home: Path, visitor: str) -> "Saved":
        folder = home / "analyses" / visitor
        return _open.get(folder) or _open.setdefault(folder, Saved(folder))

    @staticmethod
    def flush() -> None:
        """Wait until all that has been put so far is on disk."""
        _writer.submit(int).result()

    def put(self, path: str, changes: dict[str, Any] | None) -> None:
        """None forgets the node."""
        with self._lock:
            if changes is None:
                self.values = {
                    other: kept for other, kept in self.values.items() if not f"{other}/".startswith(f"{path}/")
                }
            else:
                self.values[path] = self.values.get(path, {}) | changes
            if self.folder and not self._due:
                self._due = True
                _writer.submit(self._write, self.folder)

    def _text(self) -> str:
        with self._lock:
            self._due = False
            return json.dumps(self.values)

    def _write(self, folder: Path) -> None:
        text = self._text()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(folder / "analysis.json", text.encode())
            for file in folder.glob("*.upload"):
                if file.stem not in text and time.time() - file.stat().st_mtime > _CLAIM_SECONDS:
                    file.unlink()
        except (OSError, InputError) as error:
            logging.getLogger("raingate").warning("Could not save an analysis: %s", error)

    def keep(self, files: dict[str, bytes]) -> list[Entry]:
        """Store uploads, and give the entries by which a choice can name them."""
        assert self.folder is not None
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = sum(file.stat().st_size for file in self.folder.glob("*.upload"))
        if held + sum(map(len, files.values())) > MOST_BYTES:
            raise InputError(
                f"Your uploads fill the {MOST_BYTES // 10**6:,} MB that each visitor may store. Remove some."
            )
        entries = [[name, hashlib.sha256(content).hexdigest()] for name, content in files.items()]
        for name, digest in entries:
            write_atomically(self.folder / f"{digest}.upload", files[name])
        return [*entries]

    def uploads(self, entries: Iterable[Entry]) -> list[Upload]:
        assert self.folder is not None
        try:
            return [Upload(name, (self.folder / f"{digest}.upload").read_bytes()) for name, digest in entries]
        except OSError:
            raise InputError("An uploaded file is no longer in the data folder. Please upload it again.") from None
