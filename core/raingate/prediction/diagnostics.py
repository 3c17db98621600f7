"""Small tables that show where a prediction is miscalibrated. Each uses only the rows that can be scored."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.generator import SeriesGenerator
from raingate.prediction.persistence import correlations
from raingate.prediction.prediction import Prediction
from raingate.prediction.scores import pit_range, share_below
from raingate.prediction.timeline import Timeline

SEASONS = ("Dec–Feb", "Mar–May", "Jun–Aug", "Sep–Nov")
RANGES = {"Lowest 25%": 0.25, "25–50%": 0.5, "50–75%": 0.75, "75–95%": 0.95, "Highest 5%": 1.0}
_DRAWS = 100
_PROMPT_ROWS = 80_000  # a long record's duration curve draws on fewer members
_FEWEST_MEMBERS = 16


def _scored(prediction: Prediction) -> Prediction:
    if not len(rows := prediction.scored()):
        raise InputError("There are no observations to check in this period.")
    return rows


def pit_histogram(prediction: Prediction, bins: int = 20) -> pd.DataFrame:
    """Columns left, right, density. The density is 1 throughout for a calibrated model."""
    rows = _scored(prediction)
    edges = np.linspace(0, 1, bins + 1)
    lower, upper = pit_range(rows.distribution, rows.observed, rows.resolution)
    below = [0.0, *(share_below(lower, upper, edge).mean() for edge in edges[1:-1]), 1.0]
    return pd.DataFrame({"left": edges[:-1], "right": edges[1:], "density": np.diff(below) * bins})


def pit_qq(prediction: Prediction, points: int = 200) -> pd.DataFrame:
    """Columns uniform, pit: a share ``uniform`` of the observations lies below its predicted ``pit`` quantile.

    The two are equal for a calibrated model, and ``pit`` is the smaller where the model predicts too much.
    expected_score and score are the same as normal scores.
    """
    pit = _scored(prediction).pit()
    uniform = (np.arange(min(points, len(pit))) + 0.5) / min(points, len(pit))
    table = pd.DataFrame({"uniform": uniform, "pit": np.quantile(pit, uniform)})
    return table.assign(expected_score=ndtri(uniform), score=ndtri(table["pit"].clip(1e-9, 1 - 1e-9)))


def _coverage(rows: Prediction, groups: Array, names: tuple[str, ...]) -> pd.DataFrame:
    half, most = rows.covered(0.5, 0.9)
    table = pd.DataFrame({"group": pd.Categorical.from_codes(groups, names), "coverage50": half, "coverage90": most})
    grouped = table.groupby("group", observed=True)
    return grouped.mean().assign(n=grouped.size()).reset_index().astype({"group": str})


def coverage_by_range(prediction: Prediction) -> pd.DataFrame:
    """Columns group, coverage50, coverage90, n.

    Rows are grouped by their predicted mean. Grouped by the observation, even the true model would look wrong.
    """
    rows = _scored(prediction)
    ranks = pd.Series(rows.mean()).rank(pct=True).to_numpy()
    return _coverage(rows, np.searchsorted(list(RANGES.values()), ranks), tuple(RANGES))


def coverage_by_season(prediction: Prediction) -> pd.DataFrame:
    """Columns group, coverage50, coverage90, n. An undated table has the one group "All"."""
    rows = _scored(prediction)
    if not Timeline.of(rows.index).dated:
        return _coverage(rows, np.zeros(len(rows), int), ("All",))
    return _coverage(rows, np.asarray(rows.index.month) % 12 // 3, SEASONS)


def autocorrelation(prediction: Prediction, lags: int = 30) -> pd.DataFrame:
    """Columns lag (in rows' steps), observed, modelled, and limit: the 95% bound for independent errors."""
    rows = _scored(prediction)
    timeline = Timeline.of(rows.index)
    lag = np.arange(1, lags + 1)
    observed, pairs = correlations(*rows.normal_scores(), timeline.steps, np.arange(1, lags + 2))
    modelled = rows.persistence.correlation(lag * timeline.step) if rows.persistence else np.zeros(lags)
    limit = 1.96 / np.sqrt(np.maximum(pairs, 4))
    return pd.DataFrame({"lag": lag, "observed": observed, "modelled": modelled, "limit": limit})


def duration_curve(prediction: Prediction, points: int = 101, seed: int = 0) -> pd.DataFrame:
    """Columns exceeded (a share of the time), observed, and q05, q50, q95 across coherent series."""
    rows = _scored(prediction)
    edge = np.log(max(len(rows), 2))
    exceeded = 1 / (1 + np.exp(-np.linspace(-edge, edge, points)))
    ranks = np.rint((1 - exceeded) * (len(rows) - 1)).astype(int)
    members = max(_FEWEST_MEMBERS, _PROMPT_ROWS // len(rows))
    generator = SeriesGenerator(rows.sketch(members) if members < len(rows.members) else rows)
    low, median, high = np.quantile(np.sort(generator.draws(_DRAWS, seed))[:, ranks], [0.05, 0.5, 0.95], axis=0)
    observed = np.sort(rows.observed)[ranks]
    return pd.DataFrame({"exceeded": exceeded, "observed": observed, "q05": low, "q50": median, "q95": high})


def reliability(prediction: Prediction, threshold: float, bins: int = 10) -> pd.DataFrame:
    """Columns forecast, observed, n, and low, high: a 90% Wilson interval for the observed frequency."""
    rows = _scored(prediction)
    table = pd.DataFrame({"forecast": rows.exceedance(threshold), "observed": rows.observed > threshold})
    grouped = table.groupby(np.minimum(table["forecast"].to_numpy() * bins, bins - 1).astype(int))
    table = grouped.mean().assign(n=grouped.size()).reset_index(drop=True)
    share = table["observed"]
    pull = 1.645**2 / table["n"]
    centre = share + pull / 2
    radius = np.sqrt(pull * (share * (1 - share) + pull / 4))
    return table.assign(low=(centre - radius) / (1 + pull), high=(centre + radius) / (1 + pull))


def total_coverage(prediction: Prediction, days: int = 30, level: float = 0.9, seed: int = 0) -> float:
    """How often the central interval of coherent series holds the observed total over blocks of ``days``."""
    rows = _scored(prediction)
    starts = np.flatnonzero(np.diff(Timeline.of(rows.index).days // days, prepend=-1))
    totals = np.add.reduceat(rows.draws(4 * _DRAWS, seed), starts, axis=1)
    low, high = np.quantile(totals, [(1 - level) / 2, (1 + level) / 2], axis=0)
    observed = np.add.reduceat(rows.observed, starts)
    return float(np.mean((low <= observed) & (observed <= high)))
