from pathlib import Path

import numpy as np
import pytest

import raingate

STORED = Path(__file__).parents[1] / "runs" / "stored" / "station-format-2.nc"


def test_a_run_stored_in_format_2_predicts_as_it_did(tmp_path):
    """The figures are those of Raingate 0.2.0. The run has a straddled day and a seed of 3, which dealt its folds."""
    raingate.load(STORED).save(tmp_path / "again.nc")
    for run in (raingate.load(STORED), raingate.load(tmp_path / "again.nc")):
        assert run.test_scores["crps"] == pytest.approx(2.8009545, rel=1e-5)
        assert run.test_scores["nlpd"] == pytest.approx(2.3440182, rel=1e-5)
        assert run.prediction.mean().mean() == pytest.approx(3.7014912, rel=1e-5)
        assert run.prediction.quantiles([0.9999]).mean() == pytest.approx(67.253836, rel=1e-4)
        assert np.nanmean(run.stacking_density()) == pytest.approx(-2.1319947, rel=1e-5)
        assert (run.settings.fold_seed, run.settings.straddle) == (3, False)
