"""What a station fit is told."""

from dataclasses import dataclass
from typing import Any, ClassVar

from raingate.errors import InputError, argument, choose
from raingate.options import option
from raingate.runs.settings import Settings

MAX_UNITS = 128
MAX_RESTARTS = 60
MAX_COMPONENTS = 5
MAX_STEPS_BACK = 10_000
MAX_OFFSETS = 12

UNCERTAINTIES = {
    "ensemble": "Every restart is kept, each fitted without one part of the record",
    "mcmc": "The ensemble, then Hamiltonian Monte Carlo over the best network's surviving weights",
    "none": "Only the restart with the lowest penalised loss, fitted to every row, as in Cawley et al. (2006)",
}


@dataclass(frozen=True, kw_only=True)
class StationSettings(Settings):
    """The choices in a station fit."""

    kind: ClassVar[str] = "station"
    reading: ClassVar[dict[str, Any]] = {"daily": False}

    target: str = option("", "The column to predict. Naming one makes this a station fit.", metavar="NAME")
    predictors: tuple[str, ...] | None = option(
        None, "Columns to predict it from, or 'none'. Default: every other usable column.", metavar="A,B"
    )
    season: bool | None = option(
        None, "Add the time of year, and of day, as predictors. Default: where the record covers two cycles."
    )
    lags: tuple[int, ...] = option(
        (), "Add each predictor as it was this many steps earlier. -1 is the next step.", metavar="1,2"
    )
    straddle: bool = option(
        True, "For daily rain with no lags, add the next or previous day's predictors if the gauge's day straddles two."
    )
    rolling: tuple[int, ...] = option((), "Add each predictor's mean over this many steps.", metavar="3,30")
    target_lags: tuple[int, ...] = option(
        (), "Add the target as it was this many steps earlier, which makes the model a forecast.", metavar="1,2"
    )
    hidden_units: int = option(16, "Hidden units in each network, before pruning.")
    restarts: int | None = option(None, "Networks for each likelihood. Default: 10, or 20 for a small table.")
    components: int = option(2, "Components of the 'mixture' likelihood.")
    uncertainty: str = option("ensemble", f"Uncertainty in the weights: {', '.join(UNCERTAINTIES)}.")
    calibrate: bool = option(True, "Set the prior's strength and the error bars' width from out-of-fold rows.")
    fold_seed: int = option(0, "Deals the record's stretches into folds. The fit's own seed leaves the folds alone.")
    resolution: float | None = option(
        None, "The step in which the target is measured. No density is narrower. Default: found from the values."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.target:
            raise InputError(f"Name the column to predict with {argument('target')}.")
        choose(UNCERTAINTIES, self.uncertainty, "kind of uncertainty")
        limits = {"hidden_units": (1, MAX_UNITS), "restarts": (1, MAX_RESTARTS), "components": (2, MAX_COMPONENTS)}
        for name, (low, high) in limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"{name} must be from {low} to {high}, not {value}.")
        if self.restarts == 1 and self.uncertainty != "none":
            raise InputError("An ensemble needs at least 2 restarts. For one network, set uncertainty to 'none'.")
        for name, low in (("lags", -MAX_STEPS_BACK), ("rolling", 2), ("target_lags", 1)):
            steps = getattr(self, name)
            if len(steps) > MAX_OFFSETS or not all(step and low <= step <= MAX_STEPS_BACK for step in steps):
                raise InputError(f"{name} takes up to {MAX_OFFSETS} numbers from {low:,} to {MAX_STEPS_BACK:,}, not 0.")
        if self.fold_seed < 0:
            raise InputError("fold_seed must be zero or more.")
        if self.resolution is not None and not 0 <= self.resolution < float("inf"):
            raise InputError("The resolution must be zero or more.")
