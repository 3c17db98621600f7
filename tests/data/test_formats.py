import numpy as np
import pandas as pd
import pytest
from data.layouts import LAYOUTS

import raingate
from raingate.data.questions import Question


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout(read, layout):
    files, options, expected = LAYOUTS[layout]
    record = read(files, **options)
    assert list(record.frame.index) == list(pd.date_range("2001-01-01", periods=3))
    for role, values in expected.items():
        np.testing.assert_allclose(record.latitude if role == "latitude" else record.values(role), values, err_msg=role)


@pytest.mark.parametrize(
    ("layout", "option", "flag"),
    [
        ("NOAA CDO", "units", "units={'PRCP'"),
        ("MIDAS", "gauge", "`gauge`"),
        ("USGS with two sites", "gauge", "`gauge`"),
        ("CAMELS-AUS", "gauge", "`gauge`"),
        ("SDSM", "start_date", "`start_date`"),
    ],
)
def test_what_a_file_leaves_open_is_asked(read, layout, option, flag):
    with pytest.raises(Question, match=flag) as asked:
        read(LAYOUTS[layout][0])
    assert asked.value.option == option


def test_flagged_values_are_counted_and_can_be_kept(read):
    files = LAYOUTS["BoM reference station, Q,QCode"][0]
    assert any("gap-filled" in note and "1" in note for note in read(files).notes)
    assert read(files, keep_flagged=True).values("flow").tolist() == [1, 2, 3]


def test_real_catchment_files(shared_data):
    aliases = {"tmean": "temp", "evap_pan": "pet", "flow_excluding_gapfilled": "flow"}
    for row in pd.read_csv(shared_data / "formats/expected_catchment.csv").itertuples():
        gauge, _, variable = row.variable.rpartition(":")
        options = {"gauge": gauge or None, "keep_flagged": variable == "flow"}
        if row.file.endswith("33029_daily.csv"):
            options["units"] = {"Q": "mm/d"}
        if variable.startswith("discharge_vol"):
            options["columns"] = {"flow": variable}
        if row.area_km2 > 0 and not any(kind in row.file for kind in ("bom_hrs", "grdc", "forcing")):
            options["area"] = row.area_km2
        record = raingate.read(shared_data / "formats" / row.file, **options)
        if variable.startswith("col"):
            values = record.frame.iloc[:, int(variable[3]) - 1]
        else:
            values = record.frame.get(variable, record.values(aliases.get(variable, variable)))
        mean = row.mean_native if np.isnan(row.mean_mm_per_day) else row.mean_mm_per_day
        assert np.nanmean(values) == pytest.approx(mean, abs=2e-6), row
        assert (len(values), np.isnan(values).sum()) == (row.rows, row.n_missing), row
        assert list(record.frame.index[[0, -1]]) == [pd.Timestamp(row.first_date), pd.Timestamp(row.last_date)], row


def test_real_station_files(shared_data):
    answers = {"noaa_cdo_csv": {"units": {"PRCP": "in"}}, "sdsm_dat": {"start_date": "1948-01-01"}}
    for row in pd.read_csv(shared_data / "formats/expected_station.csv").itertuples():
        path, (name, _, gauge) = shared_data / "formats" / row.file, row.variable.partition(" id=")
        if row.duplicate_dates:
            with pytest.raises(Question, match="`gauge`"):
                raingate.read(path)
            continue
        values = raingate.read(path, gauge=gauge or None, **answers.get(row.format, {})).frame[name]
        assert [values.mean(), values.min(), values.max()] == pytest.approx([row.mean, row.min, row.max], abs=1e-4), row
        assert (len(values), values.isna().sum()) == (row.rows, row.missing), row
        assert list(values.index[[0, -1]].date) == [pd.Timestamp(one).date() for one in (row.first_date, row.last_date)]


def test_real_tables_equal_a_plain_reading(shared_data):
    for path in [*shared_data.glob("catchments/*.csv"), *shared_data.glob("stations/*.csv")]:
        plain, frame = pd.read_csv(path, index_col="date", parse_dates=True), raingate.read(path).frame
        assert frame.index.equals(plain.index) and list(frame) == list(plain), path
        np.testing.assert_array_equal(frame, plain, err_msg=str(path))
