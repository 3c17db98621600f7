"""A prediction's scores, and the checks on its error bars."""

from raingate.runs import Run
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text


def score_tiles(scores: dict[str, float], unit: Unit) -> str:
    covered = scores["coverage90"]
    scored = "the data" if unit.factor == 1 else "flow in mm/day"
    return text.tiles(
        [
            text.Tile(
                "90% band holds", f"{covered:.0%}", "of observations", None if 0.83 < covered < 0.96 else "warning"
            ),
            text.Tile(
                "CRPS",
                text.number(scores["crps"] * unit.factor),
                f"typical miss{f', {unit.name}' if unit.name else ''}; lower is better",
            ),
            text.Tile(
                "NLPD",
                text.number(scores["nlpd"]),
                f"surprise at {scored}; lower is better",
            ),
            text.Tile("NSE", text.number(scores["nse"], 2), "variance explained; 1 is perfect"),
            text.Tile("KGE", text.number(scores["kge"], 2), "timing, spread and mean; 1 is perfect"),
            text.Tile(
                "Volume bias", f"{scores['volume_bias']:+.1%}".replace("-", "−"), "predicted total against observed"
            ),
        ]
    )


def scores_note(run: Run, scores: dict[str, float]) -> str:
    if run.test_scores:
        return f"Scores on {scores['n']:,} held-out observations, which the fit never saw."
    return "Nothing was held out, so these scores are of the fitting period, and flatter the model."
