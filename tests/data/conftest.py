import numpy as np
import pandas as pd
import pytest

import raingate
from raingate.data.sources import Upload


@pytest.fixture(scope="session")
def read():
    """Read text or bytes as if they were files: ``read(text)`` or ``read({"name.txt": text}, area=3)``."""

    def read_files(files, **options):
        files = files if isinstance(files, dict) else {"table.csv": files}
        contents = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
        return raingate.read([Upload(*file) for file in contents.items()], **options)

    return read_files


@pytest.fixture
def river():
    """Three years of a linear reservoir that passes on 40% of its rain."""
    rng = np.random.default_rng(0)
    index = pd.date_range("1999-01-01", periods=1100, name="date")
    rain = (rng.gamma(0.8, 9, 1100) * (rng.random(1100) < 0.45)).round(2)
    flow = np.convolve(rain, 0.12 * 0.7 ** np.arange(60))[:1100] + 0.05
    season = np.cos(2 * np.pi * index.day_of_year / 365)
    columns = {"precip_mm": rain, "pet_mm": 2.2 - 1.5 * season, "flow_mm": flow, "temp_c": 8 - 11 * season}
    return pd.DataFrame(columns, index).round(3)
