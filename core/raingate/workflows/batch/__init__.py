"""Many files × many models, into one folder: a run file for each, and a summary."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from raingate import __version__
from raingate.data.export import write_table
from raingate.data.options import ReadOptions
from raingate.data.sources import Upload, load
from raingate.errors import InputError
from raingate.experts.expert import Expert
from raingate.experts.table import BUILT_IN, find_expert
from raingate.outputs import BATCH_LEDGER, BATCH_SUMMARY, Location, check_outputs
from raingate.runs.settings import Settings
from raingate.workflows.batch import workers as pools
from raingate.workflows.batch.ledger import LEDGER, Entry, Ledger, checksum
from raingate.workflows.batch.task import FIGURES, SCORES, WAITING, Task
from raingate.workflows.keywords import ModelKeywords
from raingate.workflows.read_relevance import check_sources
from raingate.workflows.reading import DEMO_PREFIX
from raingate.workflows.relevance import idle_options, refuse_idle
from raingate.workflows.settings import make_settings
from raingate.writing import make_folder

SUMMARY = "summary.csv"
DEFAULT_MODEL = "default"
MAX_FITS = 200_000
COLUMNS = ["file", "catchment", "model", "status", "converged", *SCORES, *FIGURES, "seconds", "reused", "run"]
COLUMNS += ["title", "test_from", "problem", "warnings"]
_WRITTEN = [*COLUMNS[:-1], "trust", "cautions", COLUMNS[-1]]  # COLUMNS are those that every version's summary has
_SECONDS_BETWEEN_SUMMARIES = 10


def batch(
    files: Location | Iterable[Location],
    out: Location,
    *,
    models: Mapping[str, Mapping[str, Any]] | None = None,
    reading: Mapping[str, Any] | None = None,
    scheduler: str | None = None,
    workers: int | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
    **options: Unpack[ModelKeywords],
) -> pd.DataFrame:
    """Fit each file with each model, and return the table that is written to ``summary.csv``.

    Fits that are finished and unchanged are not repeated.

    Args:
        files: Data files. A folder stands for the files in it.
        out: The folder for the runs and the summary.
        models: Each model's name, and the options that it changes.
        reading: The options of `read`.
        scheduler: The address of a Dask scheduler. By default the fits run on this computer.
        workers: How many fits to run at once on this computer. By default, one for each core.
        progress: Hears how many fits are done, and how many there are.
        options: Those of `fit`, which every model shares.
    """
    folder = Path(out)
    reading = dict(reading or {})
    settings = _model_settings(models or {DEFAULT_MODEL: {}}, options)
    experts = {name: _own_experts(model) for name, model in settings.items()}
    how = [__version__, ReadOptions.from_dict(reading).to_dict()]
    sources = _sources([files] if isinstance(files, str | PathLike) else files, folder)
    _check_size(len(sources) * len(settings), workers, scheduler)
    check_sources(list(sources), reading)
    make_folder(folder)
    check_outputs([(folder / SUMMARY, BATCH_SUMMARY), (folder / LEDGER, BATCH_LEDGER)], inputs=sources)

    rows = []
    entries = []
    ledger = Ledger(folder)
    for (source, file), catchment in zip(sources.items(), catchment_names(list(sources)), strict=True):
        data = _fingerprint(source)
        for name, model in settings.items():
            recipe = checksum(json.dumps([data, how, model.to_dict()]).encode()) if data and not experts[name] else ""
            entries.append(Entry(source, name, recipe))
            rows.append({"file": file, "catchment": catchment, "model": name, "status": WAITING, "reused": False})
    ledger.claim(entries, [f"{row['catchment']} {row['model'] if models else ''}" for row in rows])
    for row, entry in zip(rows, entries, strict=True):
        if earlier := ledger.finished(entry):
            row |= earlier | {"reused": True, "run": entry.run}

    def task(entry: Entry) -> Task:
        return Task(_data(entry.source), reading, settings[entry.model], experts[entry.model])

    def summarise() -> pd.DataFrame:
        write_table(table := pd.DataFrame(rows, columns=_WRITTEN).astype({"n": "Int64"}), folder / SUMMARY)
        return table

    if not (due := [(row, entry) for row, entry in zip(rows, entries, strict=True) if not row["reused"]]):
        return summarise()
    with pools.cluster(scheduler) if scheduler else pools.local(workers, len(due)) as pool:
        progress(done := len(rows) - len(due), len(rows))
        written = time.monotonic()
        try:
            for position, result in pools.results(pool, [partial(task, entry) for _, entry in due]):
                row, entry = due[position]
                if result.content:
                    ledger.keep(entry, result)
                    row["run"] = entry.run
                row |= result.row
                progress(done := done + 1, len(rows))
                if time.monotonic() - written > _SECONDS_BETWEEN_SUMMARIES:
                    with suppress(InputError):  # Windows locks a file that is open in a spreadsheet
                        summarise()
                    written = time.monotonic()
        finally:
            table = summarise()
    return table


def _model_settings(models: Mapping[str, Mapping[str, Any]], shared: Mapping[str, Any]) -> dict[str, Settings]:
    """A model's own options must act on it, and each shared option on at least one model."""
    settings = {}
    for name, own in models.items():
        model: Any = make_settings(**{**shared, **own})
        if "priors" in own and "priors" in shared:
            model = model.replace(priors=model.replace(priors=shared["priors"]).priors | model.priors)
        refuse_idle(own, model)
        settings[name] = model
    for option in shared:
        users = [settings[name] for name, own in models.items() if option not in own or option == "priors"]
        if not users:
            raise InputError(f"The option {option!r} would have no effect: every model sets its own.")
        refuse_idle([option], *users)
    return {name: _without_idle(model) for name, model in settings.items()}


def _without_idle(settings: Settings) -> Settings:
    """A shared option that only other models use is not among this one's settings."""
    idle = idle_options(settings)
    return settings.from_dict({name: value for name, value in settings.to_dict().items() if name not in idle})


def by_model(summary: pd.DataFrame) -> pd.DataFrame:
    """A row for each model. Medians and ``wins``, the lowest CRPS, count only catchments that every model scored."""
    groups = summary.assign(fitted=summary["converged"].notna(), converged=summary["converged"].eq(True))
    table = groups.groupby("model", sort=False)[["fitted", "converged"]].sum()
    scored = summary.dropna(subset="crps")
    shared = scored[scored.groupby("catchment")["model"].transform("size") == scored["model"].nunique()]
    scores = shared[["crps", "nlpd", "nse", "kge", "coverage90"]].astype(float)
    wins = shared["model"][scores.groupby(shared["catchment"])["crps"].idxmin()].value_counts()
    table = table.join(scores.groupby(shared["model"]).median())
    return table.assign(wins=wins.reindex(table.index, fill_value=0), compared=shared["catchment"].nunique())


def catchment_names(sources: list[str]) -> list[str]:
    """Each file's name without its suffix, with the suffix and as many folders as it takes to tell it from the rest."""
    paths = [Path(source.removeprefix(DEMO_PREFIX)) for source in sources]
    names = [path.stem for path in paths]
    for depth in range(1, 1 + max(len(path.parts) for path in paths)):
        counts = Counter(names)
        longer = ["/".join(path.parts[-depth:]) for path in paths]
        names = [name if counts[name] == 1 else other for name, other in zip(names, longer, strict=True)]
    return names


def _sources(files: Iterable[Location], folder: Path) -> dict[str, str]:
    """Each distinct file's full path, and its name as it was given. An earlier batch's own files are passed over."""
    own = Ledger(folder).files | {SUMMARY, LEDGER} if (folder / LEDGER).is_file() else set()
    found: dict[str, str] = {}
    home = folder.resolve()
    for given in map(str, files):
        if given.startswith(DEMO_PREFIX):
            found.setdefault(given, given)
            continue
        inside = sorted(path for path in Path(given).glob("[!.]*") if path.is_file()) if Path(given).is_dir() else None
        for file in [given] if inside is None else map(str, inside):
            path = Path(file).parent.resolve() / Path(file).name
            if not (path.parent == home and path.name in own):
                found.setdefault(str(path), file)
    return found


def _check_size(fits: int, workers: int | None, scheduler: str | None) -> None:
    if not fits:
        raise InputError("There is no data file to fit.")
    if fits > MAX_FITS:
        raise InputError(f"A batch holds at most {MAX_FITS:,} fits, not {fits:,}.")
    if workers is not None and scheduler:
        raise InputError("Give either a number of local workers or a scheduler, which has its own.")
    if workers is not None and not 1 <= workers <= pools.MAX_WORKERS:
        raise InputError(f"Ask for 1 to {pools.MAX_WORKERS:,} workers, not {workers:,}.")


def _own_experts(settings: Settings) -> tuple[Expert, ...]:
    """Those that the user registered. Their code may have changed, so their fits are never reused."""
    experts = (find_expert(name) for name in getattr(settings, "experts", ()))
    return tuple(expert for expert in experts if expert not in BUILT_IN)


def _data(source: str) -> list[Upload] | str:
    return source if source.startswith(DEMO_PREFIX) else load([source])


def _fingerprint(source: str) -> str:
    """Empty for a file that cannot be read, which is reported when its turn comes."""
    try:
        data = _data(source)
    except InputError:
        return ""
    return data if isinstance(data, str) else "".join(file.name + checksum(file.content) for file in data)
