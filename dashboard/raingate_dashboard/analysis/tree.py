"""The root of the tree: the data, the next fit, the open run and the look of the pages."""

import hashlib
import json
from functools import lru_cache
from typing import Any

import numpy as np
import param

from raingate.catchment import CatchmentModel, CatchmentSettings
from raingate.data import Record, looks_like_catchment, read_numbers
from raingate.errors import InputError, choose
from raingate.runs import Run, Settings
from raingate.station import StationSettings
from raingate.workflows import DEMO_PREFIX, DEMOS, make_settings, read
from raingate_dashboard.analysis.node import Node, form_of
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.analysis.weather import ReadingForm, read_uploads
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import Store

CATCHMENT = ""  # as a target
_SHARED = ("seed", "test_from")  # the options that both kinds of fit take from one place


class Source(Node):
    """One of the three is set."""

    demo = param.String()
    run = param.String(doc="The id of a run whose record is used again.")
    files = param.List()


class CatchmentForm(form_of(CatchmentSettings)):  # type: ignore[misc]
    histogram = param.String(doc="TOPMODEL's, as it was typed.")


StationForm = form_of(StationSettings)


@lru_cache(maxsize=8)
def _amended(source: str | Job, options: str) -> Record:
    data = source if isinstance(source, str) else (source.load_run() if source.has_run else source.load_fit()).record
    return read(data, **json.loads(options))


class Analysis(Node):
    target = param.Parameter(None, doc="A station's column, `CATCHMENT`, or None for whichever the data suggest.")
    test_from = param.String()
    seed = param.String()
    title = param.String(doc="Of the next run.")
    run = param.String(doc="The id of the open run.")
    listed_run = param.String(doc="The id of the run that is picked under My runs.")
    study_copies = param.Dict({}, doc="The ids of the visitor's copies of a study's runs, by the digest of each file.")
    compared = param.Parameter(None, doc="The ids of the runs on the Compare page, or None for those that suit.")
    dark = param.Parameter(None, doc="The visitor's choice of theme, or None to follow the device.")
    device_dark = param.Boolean()
    data_tab = param.String()
    model_tab = param.String()
    predictions_tab = param.String()
    compare_tab = param.String()
    study = param.String()
    study_score = param.String()
    study_demos = param.List()
    study_experts = param.Parameter(None)
    study_files = param.List()

    def __init__(self, saved: Saved, store: Store) -> None:
        super().__init__(saved, "")
        self._store = store
        self._places: dict[str, Place] = {}
        self.source = Source(saved, "source")
        self.reading = ReadingForm(saved, "reading")
        self.catchment = CatchmentForm(saved, "catchment")
        self.station = StationForm(saved, "station")

    def place(self, run: Run) -> Place:
        """The choices about a run's results. Runs of the same river or station share them."""
        opening = np.nan_to_num(run.prediction.observed[:365]).tobytes()
        name = hashlib.sha256(f"{run.record.name}/{run.prediction.name}".encode() + opening).hexdigest()[:16]
        if name not in self._places:
            self._places[name] = Place(self.saved, f"places/{name}", run)
        self._places[name].run = run
        return self._places[name]

    def start_from(self, options: dict[str, Any] | None, **source: Any) -> None:
        """Take other data, and with them a fit's options or, given None, whichever suit."""
        self.source.reset(**source)
        self.reading.reset()
        chosen = options or {}
        self.param.update(
            target=None if options is None else chosen.get("target", CATCHMENT),
            test_from=str(chosen.get("test_from") or ""),
            seed=str(chosen.get("seed") or ""),
        )
        own = {name: value for name, value in chosen.items() if name not in (*_SHARED, "target", "extensions")}
        self.station.adopt(own if self.target else {})
        self.catchment.adopt({} if self.target else own)
        index = np.reshape(own.get("topographic_index", ()), (-1, 2))
        self.catchment.histogram = "\n".join(f"{value:g}, {area:g}" for value, area in index)

    def use_demo(self, name: str, changes: dict[str, Any] | None = None) -> None:
        options = choose(DEMOS, name, "demo").options | (changes or {})
        settings = make_settings(**options).to_dict()
        self.start_from({option: settings[option] for option in options}, demo=name)

    @property
    def has_data(self) -> bool:
        return bool(self.source.demo or self.source.run or self.source.files)

    def data_state(self) -> object:
        return self.source.state(), self.reading.state()

    def fit_state(self) -> object:
        return self.data_state(), self.catchment.state(), self.station.state(), self.target, self.test_from, self.seed

    def record(self) -> Record:
        """The data, read with the answers so far. Like all that follows, it can be slow."""
        options = json.dumps(self.reading.options())
        if self.source.demo:
            return _amended(DEMO_PREFIX + self.source.demo, options)
        if not self.source.run:
            return read_uploads(self.saved, json.dumps(self.source.files), options)
        if not (job := self._store.find(self.source.run)):
            raise InputError("The run that these data came from has been deleted. Choose other data.")
        return _amended(job, options)

    def target_in(self, record: Record) -> str:
        if self.target == CATCHMENT or self.target in record.columns:
            return self.target
        if looks_like_catchment(record):
            return CATCHMENT
        roles = {name: column.role for name, column in record.columns.items()}
        return min(roles, key=lambda name: (name.lower() not in ("target", "y"), roles[name] != "precip"))

    def settings(self, record: Record) -> Settings:
        """Of the next fit. Choices that this model has no use for are left out, and kept for one that has."""
        target = self.target_in(record)
        return self.station_settings(record, target) if target else self.catchment_settings(record)

    def _shared(self) -> dict[str, Any]:
        return {"seed": self.number("seed") or 0, "test_from": self.test_from.strip() or None}

    def station_settings(self, record: Record, target: str) -> StationSettings:
        options = self.station.options()
        if "predictors" in options:
            usable = [name for name in options["predictors"] if name in record.columns and name != target]
            options["predictors"] = usable or ["none"]
        return StationSettings(**options | self._shared(), target=target)

    def catchment_settings(self, record: Record) -> CatchmentSettings:
        options = self.catchment.options() | self._shared()
        priors = {name: prior for name, prior in options.pop("priors", {}).items() if prior.strip()}
        options["hierarchy"] = bool(options.get("hierarchy")) and len(options.get("experts", ())) > 2
        typed = self.catchment.histogram.strip() if "topmodel" in options.get("experts", ()) else ""
        options["topographic_index"] = read_numbers(f"{typed}\n", columns=2).to_numpy().ravel() if typed else ()
        settings = CatchmentSettings(**options)
        names = {name for p in CatchmentModel(record, settings).parameters for name in (p.name, p.parameter.name)}
        return settings.replace(priors={name: prior for name, prior in priors.items() if name in names})
