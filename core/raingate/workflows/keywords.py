"""A fit's options as keyword arguments, for type checkers and editors. The settings say what each means."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Required, TypedDict

from raingate.data.keywords import ReadKeywords


class _Shared(TypedDict, total=False):
    likelihood: str | None
    test_from: str | date | int | None
    seed: int
    extensions: int | None


class _Catchment(_Shared, total=False):
    experts: Sequence[str]
    autocorrelation: str
    gate: Sequence[str]
    hierarchy: bool
    snow: bool | None
    rain_error: str | float
    priors: Mapping[str, str | float] | Sequence[str]
    offset: float | None
    topographic_index: Sequence[float] | str
    warm_up: int
    sampler: str
    budget: int


class _Station(_Shared, total=False):
    predictors: Sequence[str] | None
    season: bool | None
    lags: Sequence[int] | str
    straddle: bool
    rolling: Sequence[int] | str
    target_lags: Sequence[int] | str
    hidden_units: int
    restarts: int | None
    components: int
    uncertainty: str
    calibrate: bool
    fold_seed: int
    resolution: float | None


class CatchmentKeywords(_Catchment, ReadKeywords):
    pass


class StationKeywords(_Station, ReadKeywords):
    target: Required[str]


class ModelKeywords(_Catchment, _Station, total=False):
    target: str


class FitKeywords(ModelKeywords, ReadKeywords):
    pass
