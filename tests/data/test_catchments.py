"""Units, joining, days from hours, forcing, checks and their remedies."""

import pickle

import numpy as np
import pandas as pd
import pytest

import raingate
from raingate import InputError, Record
from raingate.data.forcing import catchment_forcing
from raingate.data.options import ReadOptions
from raingate.data.pet import oudin
from raingate.data.quality import checks
from raingate.data.questions import Question, answered
from raingate.workflows.demos import DEMOS


def asked(record):
    with pytest.raises(Question) as caught:
        catchment_forcing(record)
    return caught.value


@pytest.mark.parametrize(
    ("name", "role", "expected"),
    [
        ("Rain (in)", "precip", 50.8),
        ("rain_inches", "precip", 50.8),
        ("Precipitation in mm", "precip", 2),
        ("RR (0.1 mm)", "precip", 0.2),
        ("precip_0.1mm", "precip", 0.2),
        ("P [mm/h]", "precip", 48),
        ("PET_mm_per_day", "pet", 2),
        ("Q (m³/s)", "flow", 1.728),
        ("flow_m3s", "flow", 1.728),
        ("discharge_m3_s", "flow", 1.728),
        ("Discharge m3/s", "flow", 1.728),
        ("Flow (cumecs)", "flow", 1.728),
        ("Q [l s-1]", "flow", 0.001728),
        ("Streamflow_cfs", "flow", 0.04893151),
        ("Discharge (ft^3/s)", "flow", 0.04893151),
        ("flow_MLd", "flow", 0.02),
        ("Mean daily flow, ML/day", "flow", 0.02),
        ("Tmax (°F)", "tmax", -50 / 3),
        ("temp_K", "temp", -271.15),
        ("Min Temp degC", "tmin", 2),
    ],
)
def test_names_and_units(read, name, role, expected):
    assert read(f'date,"{name}"\n2000-01-01,2\n', area=100).values(role) == pytest.approx([expected])


def test_unlabelled_flow_is_asked_about_and_then_its_area(read, river):
    text = river.set_axis(["P", "PET", "Q", "T"], axis=1).to_csv()
    question = asked(read(text))
    assert (question.option, question.key) == ("units", "Q") and "`units={'Q': ...}`" in str(question)
    assert str(pickle.loads(pickle.dumps(question))) == str(question)  # batch workers send it back
    assert "`area`" in str(asked(read(text, units={"Q": "m3/s"})))
    forcing = catchment_forcing(read(text, units={"q": "m3/s"}, area=43.2))
    np.testing.assert_allclose([forcing.flow, forcing.precip], [2 * river.flow_mm, river.precip_mm])


@pytest.mark.parametrize(
    ("name", "change", "unit"),
    [
        ("precip", lambda mm: mm / 25.4, "in"),
        ("precip", lambda mm: (mm * 10).round(), "0.1mm"),
        ("pet", lambda mm: mm / 25.4, "in"),
        ("temp", lambda c: c * 1.8 + 32, "F"),
        ("temp", lambda c: c + 273.15, "K"),
    ],
)
def test_other_unlabelled_units_are_not_taken_for_mm_or_celsius(read, river, name, change, unit):
    true = river.pop(river.filter(like=name).columns[0])
    text = river.assign(**{name: change(true)}).to_csv()
    assert asked(read(text)).key == name
    np.testing.assert_allclose(getattr(catchment_forcing(read(text, units={name: unit})), name), true, atol=0.051)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"units": {"flow_mm": "furlongs"}}, "not a unit of flow"),
        ({"units": {"precip_mm": "cfs"}}, "not a unit of rain"),
        ({"units": {"nothing": "mm"}}, "'nothing'"),
        ({"columns": {"flow": "nothing"}}, "'nothing'"),
        ({"columns": {"date": "nothing"}}, "'nothing'"),
        ({"columns": {"wind": "temp_c"}}, "no role called"),
        ({"area": -1}, "area"),
        ({"first_date": "2050-01-01"}, "No rows"),
        ({"last_date": "soon"}, "not a date"),
    ],
)
def test_bad_options(read, river, options, message):
    with pytest.raises(InputError, match=message):
        read(river.to_csv(), **options)


def test_files_join_on_dates(read, river):
    files = {
        "rain 1999.csv": river[["precip_mm"]][:365].to_csv(),
        "rain 2000.csv": river[["precip_mm"]][365:].to_csv(sep=";", decimal=","),
        "pet.csv": river[["pet_mm"]][10:].to_csv(date_format="%d/%m/%Y"),
        "flow.csv": river[["flow_mm"]][:-20].to_csv(),
    }
    forcing = catchment_forcing(read(files))
    assert forcing.index.equals(river.index[10:])
    np.testing.assert_array_equal(forcing.precip, river.precip_mm[10:])
    np.testing.assert_array_equal(forcing.flow, [*river.flow_mm[10:-20], *[np.nan] * 20])


def test_two_gauges_are_a_question(read, river):
    files = {"a.csv": river.to_csv(), "b.csv": (river[["flow_mm"]] * 2).to_csv()}
    question = asked(read(files))
    assert list(question.choices) == ["flow_mm", "flow_mm of b"]
    np.testing.assert_allclose(read(files, columns={"flow": "flow_mm of b"}).values("flow"), 2 * river.flow_mm)


def test_a_repeated_name_is_a_question(read, river):
    text = pd.concat([river, river.flow_mm * 2], axis=1).to_csv()
    assert list(asked(read(text)).choices) == ["flow_mm", "flow_mm #6"]


def test_files_with_no_dates_in_common(read, river):
    with pytest.raises(InputError, match="no dates in common"):
        read({"a.csv": river[["precip_mm"]][:100].to_csv(), "b.csv": river[["flow_mm"]][200:].to_csv()})


@pytest.mark.parametrize(
    ("rule", "spelling"), [("MS", "%Y-%m"), ("MS", "%F"), ("ME", "%d/%m/%Y"), ("MS", "%b %Y"), ("MS", "%Y%m")]
)
def test_months_are_never_days(read, river, rule, spelling):
    months = river.resample(rule).sum()
    record = read(months.to_csv(date_format=spelling), fill="zero")
    assert len(record.frame) == len(months) and record.columns["precip_mm"].unit == "mm/month"
    with pytest.raises(InputError, match="monthly"):
        catchment_forcing(record)
    with pytest.raises(InputError, match="monthly"):
        read({"a.csv": river[["precip_mm"]].to_csv(), "b.csv": months[["pet_mm"]].to_csv(date_format=spelling)})


@pytest.mark.parametrize("stamp", ["start", "end", "24:00", "hour column", "am and pm", "packed"])
def test_hours_become_days(read, stamp):
    times = pd.date_range("2001-01-13", periods=96, freq="h")
    day = times.day.to_numpy() - 12.0
    frame = pd.DataFrame({"rain_mm": day, "pet (mm/h)": 0.1, "flow (m3/s)": day, "tmax_c": times.hour * 1.0})
    frame.loc[30, ["rain_mm", "flow (m3/s)"]] = np.nan  # one hour of the second day
    frame.loc[50:56, "flow (m3/s)"] = np.nan  # seven of the third
    stamps = {
        "start": {"date": times},
        "end": {"date": times + pd.Timedelta(hours=1)},
        "24:00": {"date": times.date, "time": [f"{hour + 1:02}:00" for hour in times.hour]},
        "hour column": {"year": 2001, "month": 1, "day": times.day, "hour": times.hour + 1},
        "am and pm": {"date": times.strftime("%m/%d/%Y %I:%M %p")},
        "packed": {"date": times.strftime("%Y%m%d%H")},
    }
    text = frame.assign(**stamps[stamp]).to_csv(index=False)
    record = read(text, area=86.4)
    expected = [[24, 2.4, 1, 23], [np.nan, 2.4, 2, 23], [72, 2.4, np.nan, 23], [96, 2.4, 4, 23]]
    np.testing.assert_allclose(record.frame, expected)
    assert record.frame.index[0] == times[0] and any("75%" in note for note in record.notes)
    assert len(read(text, daily=False).frame) == 96


def test_daylight_saving_makes_no_duplicate_hour(read):
    times = pd.date_range("2020-10-24", periods=72, freq="h", tz="Europe/Berlin", name="date")
    index = read(pd.DataFrame({"y": 1.5}, times).to_csv()).frame.index
    assert (np.diff(index) == pd.Timedelta(hours=1)).all()


def test_missing_rain_is_filled_only_on_request_and_recorded(read, river):
    river.loc["1999-03-05", "precip_mm"] = np.nan
    text = river.drop(pd.Timestamp("2000-06-01")).to_csv()
    assert "on 2 days, first on 1999-03-05 (row 64)" in str(asked(read(text)))
    assert read(text, fill="zero").frame.precip_mm["1999-03-05"] == 0
    record = read(text, fill="seasonal")
    assert catchment_forcing(record).precip[63] == pytest.approx(river.precip_mm[river.index.month == 3].mean())
    assert np.isnan(record.frame.flow_mm["2000-06-01"])
    assert any("precip_mm" in note and "filled" in note for note in Record.from_dataset(record.to_dataset()).notes)


@pytest.mark.parametrize("name", ["precip_mm", "pet_mm", "flow_mm"])
def test_negative_values_name_their_row(read, river, name):
    river.loc["1999-01-10", name] = -2
    assert f"{name} is negative on 1999-01-10 (row 10)" in str(asked(read(river.to_csv())))
    assert read(river.to_csv(), negative="zero").frame[name].min() == 0


def test_pet_from_temperature(read, river):
    text = river.drop(columns="pet_mm").to_csv()
    assert asked(read(text)).option == "latitude"
    pet = catchment_forcing(read(text, latitude=-20)).pet
    # FAO-56, example 8: 32.2 MJ/m² above the atmosphere at 20° S on 3 September.
    temp = river.temp_c.iloc[245]
    assert pet[245] == pytest.approx(32.2 * (temp + 5) / (250.1 - 0.2361 * temp), rel=0.002)
    polar = oudin(river.index, river.temp_c.to_numpy(), 85)
    assert polar[0] == 0 and np.isfinite(polar).all()


SPOILT = {
    "runoff ratio is 4": lambda f: f.assign(flow_mm=f.flow_mm * 10),
    "Almost none": lambda f: f.assign(flow_mm=f.flow_mm / 1000),
    "Flow leads rain": lambda f: f.assign(flow_mm=f.flow_mm.shift(-1)),
    "PET is implausible": lambda f: f.assign(pet_mm=f.pet_mm + 12),
    "are equal": lambda f: f.drop(columns="temp_c").assign(tmax_c=f.temp_c, tmin_c=f.temp_c),
    "precip_mm has suspicious": lambda f: f.assign(precip_mm=f.precip_mm.mask(f.index < "1999-06-01", 0)),
    "flow_mm has suspicious": lambda f: f.assign(flow_mm=f.flow_mm.mask(f.index > "2001-12-20", 0)),
}


@pytest.mark.parametrize("words", SPOILT)
def test_each_check_finds_its_fault_and_its_remedy_clears_it(read, river, words):
    assert checks(read(river.to_csv())) == []
    text = SPOILT[words](river).to_csv()
    (doubt,) = checks(read(text))
    assert words in doubt.text
    if len(doubt.choices) == 1:
        options = answered(ReadOptions(), doubt.option, *doubt.choices, doubt.key)
        assert checks(read(text, **options.to_dict())) == []


@pytest.mark.parametrize("name", DEMOS)
def test_demos(name):
    record = raingate.read(f"demo:{name}")
    assert record.name and (record.credit or record.truth)
    if target := DEMOS[name].options.get("target"):
        assert record.frame[target].notna().all()
    else:
        assert np.isfinite(catchment_forcing(record).pet).all() and checks(record) == []


@pytest.mark.parametrize(
    ("stems", "name"),
    [
        (("rain", "pet", "flow"), "rain + pet + flow"),
        (("Mill_Creek_rain", "pet mill creek", "MILL-CREEK-flow"), "Mill Creek"),
    ],
)
def test_joined_files_are_not_named_after_one_of_them(river, tmp_path, stems, name):
    paths = [tmp_path / f"{stem}.csv" for stem in stems]
    for path, column in zip(paths, ("precip_mm", "pet_mm", "flow_mm"), strict=True):
        river[[column]].to_csv(path)
    assert raingate.read(paths).name == name
    assert raingate.read(paths[0]).name == stems[0]
