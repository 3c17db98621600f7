"""Write files so that a failure loses nothing."""

import os
import secrets
import time
from contextlib import suppress
from pathlib import Path

from raingate.errors import InputError


def make_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Could not make the folder {path}: {error.strerror}.") from error
    return path


def _replace(new: Path, old: Path) -> None:
    """Windows refuses while anything has the old file open, as a page or a virus scanner may for a moment."""
    for pause in (0.02, 0.1, 0.4, 1.5):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(pause)
    new.replace(old)


def write_atomically(path: Path, content: bytes) -> None:
    """Write under a temporary name and rename, so that a failure leaves any older file whole."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.part")
    try:
        with temporary.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    except OSError as error:
        raise InputError(f"Could not write {path.name}: {error.strerror}.") from error
    finally:
        temporary.unlink(missing_ok=True)
