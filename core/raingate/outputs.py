"""The kinds of file that Raingate writes. An output replaces only an earlier output of its own kind."""

import json
import os
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import h5py
import pandas as pd

from raingate.errors import InputError

Location = str | os.PathLike[str]


class Output(NamedTuple):
    """A kind of file. ``recognises`` may raise anything on a file of another kind."""

    name: str
    recognises: Callable[[Path], bool]


def _holds(content: str, path: Path) -> bool:
    with h5py.File(path) as file:
        stated = file.attrs["content"]
        return "raingate_format" in file.attrs and stated in (content, content.encode())


def _is_report(path: Path) -> bool:
    page = path.read_bytes()
    return page.startswith(b"<!doctype html>") and " · Reported by Raingate ".encode() in page


def _is_ledger(path: Path) -> bool:
    with path.open("rb") as file:
        return {"source", "model", "recipe", "run"} <= json.loads(file.readline()).keys()


def table_output(name: str, *layouts: str) -> Output:
    """A CSV or Excel table whose header has all the columns of one layout, such as ``"date mean sd"``, and any more."""

    def recognises(path: Path) -> bool:
        if path.suffix.lower() == ".xlsx":
            header, *other_sheets = pd.read_excel(path, sheet_name=None, nrows=0, engine="calamine").values()
            if other_sheets:  # which someone added, since Raingate writes one
                return False
        else:
            header = pd.read_csv(path, nrows=0)
        return any(set(layout.split()) <= set(header) for layout in layouts)

    return Output(name, recognises)


RUN = Output("run", partial(_holds, "run"))
CHECKPOINT = Output("checkpoint", partial(_holds, "checkpoint"))
REPORT = Output("report", _is_report)
PREDICTION = table_output(
    "prediction",
    "date observed mean q05 q50 q95 log_density",
    "date observed mean sd",
    "date observed q0.1 q2.5 q50 q97.5 q99.9",
    "date observed weight_1 mean_1 sd_1 weight_5 mean_5 sd_5",
)
EXCEEDANCE = table_output("table of exceedances", "return_period chance annual largest")
GLUE_BANDS = table_output("table of GLUE's bands", "observed q05 q95 bayes_q05 bayes_q95")
GLUE_SAMPLES = table_output("table of GLUE's samples", "nse behavioural")
BATCH_SUMMARY = table_output("batch summary", "file catchment model status converged reused run")
BATCH_LEDGER = Output("batch ledger", _is_ledger)


def check_output(path: Location, kind: Output, inputs: Iterable[Location | None] = ()) -> None:
    """Raise `InputError` unless a file of this kind can be written to ``path`` with nothing lost.

    Call it before any work. ``inputs`` are the files that the work reads: any that are None are passed over.
    """
    path = Path(path)
    try:
        if path.is_dir() or not path.parent.is_dir():
            problem = "it is a folder" if path.is_dir() else "its folder does not exist"
            raise InputError(f"Cannot write {path}: {problem}.")
        if path.exists():
            _check_replaceable(path, kind, [Path(other) for other in inputs if other])
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def check_outputs(outputs: Iterable[tuple[Location | None, Output]], inputs: Iterable[Location | None] = ()) -> None:
    """`check_output` for each path that is not None. No two may be the same file."""
    inputs = list(inputs)
    taken = set()
    for path, kind in outputs:
        if path is None:
            continue
        check_output(path, kind, inputs)
        place = os.path.normcase(os.path.realpath(path))
        if place in taken:
            raise InputError(f"Two outputs would both be written to {path}. Give each its own name.")
        taken.add(place)


def _check_replaceable(path: Path, kind: Output, inputs: list[Path]) -> None:
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(f"{path} is one of the inputs. Give the output another name.")
    if not is_replaceable(path, kind):
        raise InputError(f"{path} already exists, and is not a Raingate {kind.name}. Move it, or write somewhere else.")
    if not os.access(path, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")


def is_replaceable(path: Path, kind: Output) -> bool:
    """Whether the path is free, or holds an empty file or an earlier output of this kind."""
    if not path.exists():
        return True
    try:
        return path.is_file() and (path.stat().st_size == 0 or kind.recognises(path))
    except Exception:  # each reader has its own exceptions for a file that is not what it expects
        return False
