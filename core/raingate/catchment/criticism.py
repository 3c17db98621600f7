"""What a fit says about its own parts: when each expert speaks, how they differ, and where the spread comes from."""

from itertools import combinations

import numpy as np
import pandas as pd

from raingate.catchment.run import CatchmentRun
from raingate.data.periods import WARM_UP

_DRY_SPELL_DAYS = 7
_WET = 1.0
_CLEAR_LEAD = 0.6
_CREDIBLE = 0.95
_NEGLIGIBLE = 0.05


def conditions(run: CatchmentRun) -> pd.DataFrame:
    """For each kind of day and expert: the number of days, the mean gate probability and the mean responsibility."""
    forcing = run.model.forcing
    breakdown = run.breakdown
    flow = pd.Series(forcing.flow).where(run.model.periods.labels != WARM_UP)
    rain = pd.Series(forcing.precip)
    day = forcing.rows_in(1)
    dry_spell = rain.rolling(day).mean().rolling(forcing.rows_in(_DRY_SPELL_DAYS)).max() < _WET
    kinds = {
        "peaks": flow >= flow.quantile(0.95),
        "rising flow": flow.diff() > 0,
        "recessions": (flow.diff() < 0) & ~dry_spell,
        "dry spells": dry_spell & flow.notna(),
        "all days": flow.notna(),
    }
    rows = [
        (kind, label, round(days.sum() / day), breakdown.gate[k, days].mean(), breakdown.responsibility[k, days].mean())
        for kind, days in kinds.items()
        if days.any()
        for k, label in enumerate(run.model.expert_labels)
    ]
    return pd.DataFrame(rows, columns=["condition", "expert", "days", "gate", "responsibility"])


def differences(run: CatchmentRun) -> pd.DataFrame:
    """For each parameter that two experts share: their medians, and the chance that the first's is larger."""
    owners = [run.model.expert_owner(k) for k in range(len(run.model.experts))]
    rows = []
    for one, other in combinations([p for p in run.model.free if p.owner in owners], 2):
        if one.parameter == other.parameter:
            a, b = run.posterior[one.name], run.posterior[other.name]
            experts = owners.index(one.owner) + 1, owners.index(other.owner) + 1
            about = one.parameter.name, one.parameter.unit, one.parameter.meaning
            rows.append((*about, *experts, a.median(), b.median(), (a > b).mean()))
    columns = [
        "parameter",
        "unit",
        "meaning",
        "first",
        "second",
        "first_median",
        "second_median",
        "chance_first_larger",
    ]
    return pd.DataFrame(rows, columns=columns)


def findings(run: CatchmentRun) -> list[str]:
    """The two tables above, as sentences."""
    if len(run.model.experts) == 1:
        return []
    sentences = []
    for label, rows in conditions(run).groupby("expert", sort=False):
        shares = rows.set_index("condition")["gate"]
        leads = [f"{kind} ({share:.0%})" for kind, share in shares.drop("all days").items() if share > _CLEAR_LEAD]
        if shares["all days"] < _NEGLIGIBLE and not leads:
            sentences.append(f"{label} is hardly used ({shares['all days']:.1%} of days), so it adds little.")
        else:
            lead = f"It dominates in {', '.join(leads)}." if leads else "It dominates in no one kind of day."
            sentences.append(f"{label} speaks on {shares['all days']:.0%} of days. {lead}")
    for row in differences(run).itertuples():
        if max(row.chance_first_larger, 1 - row.chance_first_larger) > _CREDIBLE:
            first, second = (f"{value:.3g} {row.unit}".strip() for value in (row.first_median, row.second_median))
            sentences.append(
                f"{row.meaning} ({row.parameter}): {first} in expert {row.first}, {second} in expert {row.second}."
            )
    return sentences


def band_parts(run: CatchmentRun) -> pd.DataFrame:
    """Nested 90% bands by date: from the parameters, from those and the rain, and from everything."""
    ensemble = run.ensemble
    inputs = run.model.inputs
    ends = [0.05, 0.95]
    parameter = np.quantile(ensemble.centres(inputs), ends, axis=0)
    rain = np.quantile(ensemble.centres(inputs, rain_seed=0), ends, axis=0) if run.model.has_rain_error else parameter
    bands = {"parameter": parameter, "input": rain, "total": run.prediction.quantiles(ends)}
    columns = {f"{part}_{end}": band[row] for part, band in bands.items() for row, end in enumerate(("q05", "q95"))}
    return pd.DataFrame(columns, inputs.forcing.index)[run.model.periods.fit_start :]


def daily_parts(run: CatchmentRun) -> pd.DataFrame:
    """By date: the inner bands of `band_parts`, and each expert's flow, gate probability and responsibility."""
    series = {
        f"expert{k + 1}_{name}": getattr(run.breakdown, name)[k]
        for k in range(len(run.model.experts))
        for name in ("flow", "gate", "responsibility")
    }
    bands = band_parts(run).drop(columns=["total_q05", "total_q95"])
    return bands.reindex(run.model.forcing.index).assign(**series)


def band_shares(parts: pd.DataFrame) -> dict[str, float]:
    """The share of the total band's mean width that each source adds, from `band_parts`."""
    widths = [0.0] + [(parts[f"{part}_q95"] - parts[f"{part}_q05"]).mean() for part in ("parameter", "input", "total")]
    rises = np.diff(np.maximum.accumulate(widths))
    return dict(zip(("parameter", "input", "residual"), (rises / rises.sum()).tolist(), strict=True))
