"""Pictures of parameter draws."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from raingate.catchment import CatchmentModel, CatchmentRun, Ensemble, Glue, true_parameters
from raingate.data import with_unit
from raingate.experts import ModelParameter
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import GLUE, Flows
from raingate_dashboard.plots.house import Figure, arranged, dots, framed, line, rule, styled
from raingate_dashboard.plots.series import opening_rows
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text

TRUE_VALUE = {"line_color": palette.TRUTH, "line_dash": "dashed", "line_width": 2}
_PAIR_POINTS = 800
_BRUSHED_DRAWS = 16
_DOTTY_POINTS = 1000
_CHAINS_SHOWN = 4
_SPARK_BINS = 48


def _expert_of(model: CatchmentModel, owner: str) -> int | None:
    return next((k for k in range(len(model.experts)) if model.expert_owner(k) == owner), None)


def owner_colour(model: CatchmentModel, owner: str) -> str:
    expert = _expert_of(model, owner)
    return palette.BAND if expert is None else palette.expert_colour(expert)


def owner_title(model: CatchmentModel, owner: str) -> str:
    """Whose parameters these are."""
    expert = _expert_of(model, owner)
    if expert is not None:
        return model.expert_labels[expert] if owner else model.experts[0].title
    return owner.capitalize().replace("Gate", "Gate ").strip() or "Errors"


def owner_heading(model: CatchmentModel, owner: str) -> Markup:
    return text.swatch(owner_colour(model, owner), owner_title(model, owner))


def label(entry: ModelParameter) -> str:
    return f"{entry.name} ({entry.parameter.unit})" if entry.parameter.unit else entry.name


def sparkline(prior: Array, posterior: Array, colour: str, log: bool, truth: float | None = None) -> Markup:
    """The prior in grey behind the posterior, each scaled to its own peak. It is SVG, so fifty cost nothing."""
    scale = np.log if log else np.asarray
    low, high = np.quantile(scale(np.concatenate([prior, posterior])), [0.001, 0.999])
    shapes = []
    for values, fill, bins in ((prior, f"{palette.OBSERVED}40", _SPARK_BINS // 4), (posterior, colour, _SPARK_BINS)):
        counts = np.histogram(np.clip(scale(values), low, high), bins, (low, high))[0]
        steps = "".join(f"V{30 - 28 * count / counts.max():.1f}h{144 / bins:g}" for count in counts)
        shapes.append(f"<path d='M0 30{steps}V30z' fill='{fill}'/>")
    if truth is not None:
        x = 144 * (scale(truth) - low) / (high - low)
        shapes.append(f"<path d='M{x:.1f} 0V30' stroke='{palette.TRUTH}' stroke-dasharray='3 2' stroke-width='1.5'/>")
    return Markup(f"<svg width='144' height='30' style='display:block'>{''.join(shapes)}</svg>")


def most_entangled(draws: pd.DataFrame, count: int = 3) -> list[str]:
    strength = np.nan_to_num(draws.corr().abs().to_numpy()) - np.eye(draws.shape[1])
    return [draws.columns[column] for column in sorted(np.argsort(-strength.max(axis=0))[:count])]


def pairs(run: CatchmentRun, names: Sequence[str], unit: Unit) -> tuple[list[Figure], hv.DynamicMap]:
    """Each pair of parameters, and the hydrographs of the draws that are brushed in any of those panels."""
    labels = {entry.name: label(entry) for entry in run.model.free}
    truth = true_parameters(run.model)
    draws = run.posterior.iloc[:: len(run.posterior) // _PAIR_POINTS + 1]
    brush = hv.streams.Selection1D()
    selections: list[Any] = []

    def share_selection(plot: Any, _: Any) -> None:
        source = plot.state.renderers[0].data_source
        for other in selections:
            source.selected.js_link("indices", other, "indices")
            other.js_link("indices", source.selected, "indices")
        selections.append(source.selected)

    panels = []
    for first, second in combinations(names, 2):
        layers = [dots(draws[first], draws[second], palette.BAND, alpha=0.4, selection_color=palette.TRUTH)]
        if first in truth and second in truth:
            layers.append(dots([truth[first]], [truth[second]], palette.TRUTH, marker="x", size=14, line_width=3))
        panels.append(framed(layers, labels[first], labels[second], 230, [share_selection], "box_select", xticks=3))
    brush.source = panels[0].get(0)

    first_row, last_row = opening_rows(run.prediction.index, run.prediction.period)
    rows = slice(first_row, last_row + 1)
    flows = Flows(run.prediction.index[rows], run.prediction.observed[rows], unit, log=False)

    def hydrographs(index: list[int]) -> hv.Overlay:
        chosen = draws.iloc[index or slice(None)]
        values = run.model.values_of(chosen.to_numpy()[:: len(chosen) // _BRUSHED_DRAWS + 1])
        centres = flows(Ensemble(run.model, values).centres(run.model.inputs)[:, rows])
        paths = styled(hv.Path([(flows.x, centre) for centre in centres]), color=palette.TRUTH, alpha=0.35)
        seen = dots(flows.x, flows(flows.observed), palette.OBSERVED)
        return framed([seen, paths], "", unit.label, 280)

    return panels, hv.DynamicMap(hydrographs, streams=[brush])


def traces(run: CatchmentRun, names: Sequence[str]) -> Figure:
    """A few chains of each parameter, after burn-in."""
    kept = np.arange(0, run.draws.shape[1], run.draws.shape[1] // 300 + 1)
    panels = []
    for column, entry in enumerate(run.model.free):
        if entry.name in names:
            chains = run.draws[:_CHAINS_SHOWN, kept, column]
            layers = [
                line(kept * run.sampling.stride, y, palette.chain_colour(k), line_width=1) for k, y in enumerate(chains)
            ]
            panels.append(framed(layers, "Sweep", label(entry), 170, yticks=3))
    return arranged(panels, 2)


def chain_autocorrelation(run: CatchmentRun, table: pd.DataFrame) -> hv.Overlay:
    """A line for each parameter, from `run.autocorrelation`."""
    lines = [
        {"x": table.index, "y": table[entry.name], "name": entry.name, "colour": owner_colour(run.model, entry.owner)}
        for entry in run.model.free
    ]
    paths = styled(
        hv.Contours(lines, vdims=["name", "colour"]), color="colour", hover_tooltips=[("Parameter", "@name")]
    )
    return framed([paths, rule(hv.HLine, 0)], "Lag (sweeps)", "Autocorrelation of the chains", 320)


def dotty(run: CatchmentRun, result: Glue) -> list[hv.Overlay]:
    """NSE against each parameter that GLUE varied."""
    known = {entry.parameter.name: entry for entry in reversed(run.model.parameters)}
    threshold = result.settings.threshold
    lowest = min(0.0, threshold - 0.3)
    shown = result.samples[result.samples["nse"] > lowest][:_DOTTY_POINTS]
    panels = []
    for name in result.samples.columns.drop(["nse", "behavioural"]):
        entry = known[name.rpartition(".")[2]]
        groups = shown.groupby("behavioural")
        layers = [
            dots(own[name], own["nse"], GLUE if kept else palette.OBSERVED, size=2, alpha=0.6) for kept, own in groups
        ]
        layers.append(rule(hv.HLine, threshold, palette.TRUTH))
        x_label = with_unit(name, entry.parameter.unit)
        panels.append(framed(layers, x_label, "NSE", 190, ylim=(lowest, 1), logx=entry.prior.logarithmic, xticks=3))
    return panels
