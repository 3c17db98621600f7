"""How far a catchment's figures move between fit seeds, beside the error that is stated. About three minutes."""

import numpy as np
from measure import print_table, shared_data
from scipy import stats

import raingate
from raingate.catchment.run import CatchmentRun
from raingate.prediction.prediction import Prediction

SEEDS = range(1, 7)
SCORES = np.linspace(-4, 5, 37)[:, None]
CHANCES = stats.norm.pdf(SCORES[:, 0]) / stats.norm.pdf(SCORES).sum()


def flood_excess(prediction: Prediction) -> tuple[float, float]:
    """The mean flow above the observed 99% point, by quadrature, and its stated error over seeds."""
    threshold = np.nanquantile(prediction.observed, 0.99)
    figures = np.array([CHANCES @ (m.value(SCORES) - threshold).clip(0).mean(axis=1) for m in prediction.members])
    return figures.mean(), prediction.seed_error(figures, prediction.distribution.weights)


def scatter(runs: list[CatchmentRun]) -> list[object]:
    losses = [raingate.loss(run, threshold="99%", series=20_000).expected_annual for run in runs]
    excesses, errors = np.transpose([flood_excess(run.prediction.during("fitting", "held-out")) for run in runs])
    distances = [stats.ks_2samp(runs[0].posterior, run.posterior, method="asymp").statistic.max() for run in runs[1:]]
    return [
        sum(run.converged for run in runs),
        float(max(distances)),
        f"{stats.variation([run.test_scores['crps'] for run in runs], ddof=1):.2%}",
        float(np.std([run.test_scores["nlpd"] for run in runs], ddof=1)),
        f"{stats.variation(losses, ddof=1):.2%}",
        f"{stats.variation(excesses, ddof=1):.2%}",
        f"{errors.mean() / excesses.mean():.2%}",
        float(np.mean([run.sampling.evaluations for run in runs])),
    ]


def main() -> None:
    folder = shared_data() / "catchments"
    cases = {
        "Leaf River from 1978": (raingate.read("demo:leaf-river", first_date="1978-01-01"), {}),
        "gb_73014, GR4J": (raingate.read(folder / "gb_73014.csv"), {"experts": "gr4j"}),
        "Odet": (raingate.read(folder / "fr_odet_J421191001.csv"), {}),
    }
    headers = ["Record", "Converged", "Largest gap between posterior CDFs", "CRPS", "NLPD", "Expected loss"]
    headers += ["Flood excess", "Its stated error", "Model runs"]
    rows = (
        [name, *scatter([raingate.fit(record, seed=seed, **options) for seed in SEEDS])]
        for name, (record, options) in cases.items()
    )
    print_table(f"Standard deviations over {len(SEEDS)} fit seeds", headers, rows)


if __name__ == "__main__":
    main()
