from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from raingate.errors import InputError
from raingate_dashboard.plots.panels import round_ticks
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text
from raingate_dashboard.ui.transfer import Upload, file_name

NAME = "<img src=x> & **more**"


@pytest.mark.parametrize(
    "piece",
    [
        NAME,
        text.title(NAME, NAME),
        text.heading(NAME, NAME),
        text.notice(InputError(NAME)),
        text.notice(NAME + text.progress()),
        text.key({NAME: "#000"}),
        text.formulas([NAME]),
        text.tiles([text.Tile(NAME, NAME, NAME)]),
        text.table(pd.DataFrame({NAME: [NAME]})),
    ],
)
def test_users_text_stays_text(piece):
    shown = Text(piece).object
    assert "<img" not in shown and "&lt;img src=x&gt; &amp; **more**" in shown


def test_numbers_keep_three_figures():
    values = [0.012345, -1.5, 999.7, 12345.6, 7, np.nan]
    assert list(map(text.number, values)) == ["0.0123", "−1.50", "1,000", "12,346", "7", "–"]


def test_file_names_hold_no_path():
    assert file_name("../a b\\c:*", ".nc") == "a-b-c.nc"
    assert file_name("//", ".csv") == "raingate.csv"


def test_ticks_are_few_and_inside_their_range():
    rng = np.random.default_rng(0)
    for low, width in zip(rng.normal(0, 100, 300), 10 ** rng.uniform(-5, 5, 300), strict=True):
        ticks = round_ticks(low, low + width)
        assert 2 <= len(ticks) <= 6 and low - 1e-9 <= ticks[0] and ticks[-1] <= low + width + 1e-9


def test_the_server_enforces_the_upload_limit():
    received = []
    upload = Upload("Upload", received.append, max_bytes=10)
    for size in (11, 10):
        upload._take(SimpleNamespace(data={"name": "a.csv", "first": True, "last": False, "data": b"x" * 6}))
        upload._take(SimpleNamespace(data={"name": "a.csv", "first": False, "last": True, "data": b"x" * (size - 6)}))
    assert received == [{"a.csv": b"x" * 10}]
