import pytest
from catchment_tools import catchment, write_csv


@pytest.fixture
def rivers(tmp_path):
    """``rivers("a.csv", "sub/b.csv")`` writes a short, different catchment to each."""

    def write(*names):
        paths = [tmp_path / name for name in names]
        for seed, path in enumerate(paths):
            path.parent.mkdir(exist_ok=True)
            write_csv(catchment(years=2.5, seed=seed), path)
        return paths

    return write


@pytest.fixture
def quick():
    return {"experts": "gr4j", "autocorrelation": "none", "budget": 1000, "seed": 3}
