"""However a table is saved, it reads as the same numbers or raises a message that names the cause."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from raingate import InputError
from raingate.data.numeric import read_numbers
from raingate.data.questions import Question


def excel(*sheets, **options):
    buffer = io.BytesIO()
    with pd.ExcelWriter(buffer, engine="xlsxwriter") as writer:
        for number, frame in enumerate(sheets, 1):
            frame.to_excel(writer, sheet_name=f"Site {number}", **options)
    return buffer.getvalue()


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("folder/data.csv", text)
        archive.writestr("__MACOSX/._data.csv", b"\0\5")
    return buffer.getvalue()


def labelled(frame):
    return frame.set_axis(["Précipitation (mm)", "ETP [mm/j]", "Débit (mm/d)", "Température (°C)"], axis=1)


def with_units_row(frame, sep=","):
    body = frame.to_csv(header=False, sep=sep)
    return "Date,Rain,PET,Flow,Temp\nYYYY-MM-DD,mm,mm/d,mm/day,degC\n".replace(",", sep) + body


def in_parts(frame, **parts):
    return frame.assign(**{name: getattr(frame.index, part) for name, part in parts.items()}).to_csv(index=False)


def netcdf(frame, engine):
    dataset = frame.set_axis(["pr", "pet", "q", "tas"], axis=1).rename_axis("time").to_xarray()
    dataset["pr"], dataset["tas"] = dataset.pr / 86400, dataset.tas + 273.15
    for name, unit in zip(dataset, ("kg m-2 s-1", "mm d-1", "mm/day", "K"), strict=True):
        dataset[name].attrs["units"] = unit
    return bytes(dataset.expand_dims(lat=[51.0], lon=[3.0]).to_netcdf(engine=engine))


SAVINGS = {
    "semicolons and decimal commas": lambda f: f.to_csv(sep=";", decimal=",", date_format="%d.%m.%Y"),
    "quoted decimal commas": lambda f: f.to_csv(decimal=",", quoting=1),
    "spaces and decimal commas": lambda f: f.to_csv(sep=" ", decimal=","),
    "tabs": lambda f: f.to_csv(sep="\t", date_format="%m/%d/%Y"),
    "bars": lambda f: f.to_csv(sep="|", lineterminator="\r"),
    "aligned": lambda f: f.reset_index().to_string(index=False),
    "aligned with bracketed units": lambda f: labelled(f).reset_index().to_string(index=False),
    "aligned with times": lambda f: f.to_csv(date_format="%Y-%m-%d 09:00").replace(",", "  "),
    "R with row names": lambda f: f.reset_index().to_csv(quoting=2, date_format="%F"),
    "unnamed date": lambda f: f.rename_axis(None).to_csv(),
    "date last": lambda f: f.assign(DATE=f.index).to_csv(index=False),
    "titles": lambda f: "River Example, 1999\n\nExported,2024-03-01\nGauge no.,1234\n\n" + f.to_csv(),
    "padded titles": lambda f: "Daily data,,,,\n2020,,,,\n,,,,\n" + f.to_csv() + ",,,,\nTotal,1,2,3,4\n",
    "comments": lambda f: "# a, b\n" + f.to_csv().replace("\n1999-03-01", "\n# it's \"odd\n\n1999-03-01"),
    "commented header": lambda f: "# Made by hand\n# " + f.to_csv(sep=" "),
    "units row": with_units_row,
    "units row with tabs": lambda f: with_units_row(f, "\t"),
    "newest first": lambda f: f[::-1].to_csv(),
    "year, month, day": lambda f: in_parts(f, Day="day", MONTH="month", year="year"),
    "day of year": lambda f: in_parts(f, year="year", doy="day_of_year"),
    "serial dates": lambda f: f.set_axis((f.index - pd.Timestamp("1899-12-30")).days.rename("Date")).to_csv(),
    "excel": lambda f: excel(f),
    "excel with a margin": lambda f: excel(labelled(f), startrow=3, startcol=2),
    "gzip": lambda f: gzip.compress(f.to_csv().encode()),
    "zip": lambda f: zipped(f.to_csv()),
    "netcdf 3": lambda f: netcdf(f, "scipy"),
    "netcdf 4": lambda f: netcdf(f, "h5netcdf"),
}
for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252"):
    SAVINGS[encoding] = lambda f, encoding=encoding: labelled(f).to_csv().encode(encoding)
for spelling in (
    *("%Y%m%d", "%Y/%m/%d", "%d-%b-%Y", "%d-%b-%y", "%d/%m/%y", "%m/%d/%y", "%d%b%Y", "%B %d, %Y", "%A, %d %B %Y"),
    *("%Y-%m-%dT00:00:00Z", "%Y-%m-%d 00:00:00+10:00", "%m/%d/%Y 12:00:00 AM", "%Y-%m-%d 00:00:00.000", "%Y %m %d"),
):
    SAVINGS[spelling] = lambda f, spelling=spelling: f.to_csv(date_format=spelling)


@pytest.mark.parametrize("saving", SAVINGS)
def test_resaving_changes_nothing(read, river, saving):
    record = read(SAVINGS[saving](river))
    assert record.frame.index.equals(river.index)
    for role, name in zip(("precip", "pet", "flow", "temp"), river, strict=True):
        np.testing.assert_allclose(record.values(role), river[name], atol=1e-9)
    assert {column.unit for column in record.columns.values() if column.role != "other"} == {"mm/day", "°C"}


@pytest.mark.parametrize("code", ["-99", "-999", "-9.999", "-9999.0", "NA", "", "n/a", "#N/A", "--", "No data"])
@pytest.mark.parametrize("rows", [slice(0, 5), slice(3, 900), slice(-700, None)])
def test_missing_codes(read, river, code, rows):
    river.iloc[rows, 2] = np.nan
    np.testing.assert_array_equal(read(river.to_csv(na_rep=code)).values("flow"), river.flow_mm)


def test_a_code_among_its_neighbours_is_a_number(read):
    change = np.arange(-150.0, 50)
    assert read(pd.DataFrame({"y": 1.5, "change": change}).to_csv(index=False)).frame.change.tolist() == list(change)


def test_a_station_table_comes_through_unchanged(read):
    index = pd.date_range("2001-12-01", periods=400, freq="3h", name="date").delete(slice(50, 200))
    names = ["target", "temp_lag24h", "wrf_prec_tot", "logQ", "p", "q", "t", "month", "Q_in"]
    frame = pd.DataFrame(np.random.default_rng(1).normal(280, 9, (250, 9)).round(3), index, names)
    record = read(frame.assign(site="a, b").to_csv())
    pd.testing.assert_frame_equal(record.frame, frame, check_index_type=False, check_freq=False)
    assert record.notes == ("Columns of text were left out: site.",)


@pytest.mark.parametrize("names", [("x", "y"), ("time", "c"), ("day", "m"), ("f", "k"), ("1", "y")])
def test_undated_tables(read, names):
    record = read(f"{','.join(names)}\n1,0.5\n2,\n3,0.7\n")
    assert list(record.frame.index) == [0, 1, 2]
    np.testing.assert_array_equal(record.frame[list(names)], [[1, 0.5], [2, np.nan], [3, 0.7]])


def test_a_missing_value_keeps_its_day_in_a_file_of_one_column(read):
    record = read("NA\n1.5\nNA\n2.5\nNA\n", start_date="2000-01-01")
    np.testing.assert_array_equal(record.frame.iloc[:, 0], [np.nan, 1.5, np.nan, 2.5, np.nan])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("2000-01-01,1,2\n2000-01-02,1,2\n\n2000-01-01,1,2", "Lines 2 and 5 have the duplicate date 2000-01-01"),
        ("2000-01-01,1,2\n2000-02-30,1,2\n2000-03-01,1,2", "Line 3: '2000-02-30' is not a date"),
        ("oops,1,2\n2000-01-02,1,2\n2000-01-03,1,2", "Line 2: 'oops' is not a date"),
        ("2000-01-01,1,2\n,1,2\n2000-01-03,1,2", "Line 3 has no date"),
        ("2000-01-01,1,2\n2000-01-02,1,2\n2000-01-0x,1,2", "Line 4"),
        ("2000-01-01,1,2\n2000-01-02,<0.1,2\n2000-01-03,1,2", "Line 3: '<0.1' in a is not a number"),
        ("2000-01-01,1,2\n2000-01-02,inf,2\n2000-01-03,1,2", "Line 3: a is inf"),
        ("2000-01-01,1,2\n2000-01-02,1,5,2\n2000-01-03,1,2", "Line 3 has more cells"),
        ("2000-01-01,1,2,3,4,5,6\n2000-01-02,1,2\n2000-01-03,1,2\n2000-01-04,1,2", "Line 2 has more cells"),
        ("2000-01-01,1,5,2,5\n2000-01-02,1,5,2,5", "Line 2 has more cells"),
        ("", "no rows"),
    ],
)
def test_faults_name_their_line(read, rows, message):
    with pytest.raises(InputError, match=message):
        read("date,a,b\n" + rows)


def test_a_hole_in_a_spaced_table_is_not_closed_up(read):
    with pytest.raises(InputError, match="Line 3 has too few"):
        read("date a b\n2000-01-01 1 2\n2000-01-02   2\n2000-01-03 1 2\n2000-01-04 1 2\n")


def test_day_month_order_is_asked_only_when_open(read):
    text = "date,y\n" + "".join(f"01/{month:02}/{year},1.5\n" for year in (2000, 2001) for month in range(1, 13))
    with pytest.raises(Question, match="`date_order`") as asked:
        read(text)
    assert list(asked.value.choices) == ["dmy", "mdy"]
    assert read(text, date_order="dmy").frame.index[1] == pd.Timestamp("2000-02-01")


def test_thousands_or_decimals(read):
    text = "x;y\n1;1,234\n2;2,500\n3;900\n"
    with pytest.raises(Question, match="`decimal`"):
        read(text)
    assert read(text, decimal="point").frame.y.tolist() == [1234, 2500, 900]
    assert read(text, decimal="comma").frame.y.tolist() == [1.234, 2.5, 900]
    assert read("x;y\n0,5;1.234\n1,5;2.500,5\n2,5;900\n").frame.y.tolist() == [1234, 2500.5, 900]


def test_sheets_are_chosen(read, river):
    book = excel(river, river * 2)
    with pytest.raises(Question, match="`sheet`"):
        read(book)
    np.testing.assert_allclose(read(book, sheet="site 2").values("flow"), 2 * river.flow_mm)


def test_netcdf_hours_counted_in_days(read):
    time = ("time", 20_000 + np.arange(72) / 24, {"units": "days since 1950-01-01"})
    record = read(bytes(xr.Dataset({"x": ("time", np.ones(72))}, {"time": time}).to_netcdf(engine="scipy")))
    assert record.frame.index.equals(pd.date_range("2004-10-04", periods=72, freq="h"))


@pytest.mark.parametrize(("calendar", "days"), [("365_day", 365), ("360_day", 360)])
@pytest.mark.parametrize("form", ["csv", "netcdf", "undated"])
def test_model_calendars(read, calendar, days, form):
    times = xr.date_range("2039-01-01", periods=6 * days, calendar=calendar, use_cftime=True)
    values = np.arange(len(times)) + 0.5
    if form == "csv":
        record = read(pd.DataFrame({"date": times.strftime("%Y-%m-%d"), "x": values}).to_csv(index=False))
    elif form == "netcdf":
        record = read(bytes(xr.Dataset({"x": ("time", values)}, {"time": times}).to_netcdf(engine="h5netcdf")))
    else:
        record = read("x\n" + "\n".join(map(str, values)), start_date="2039-01-01", calendar=calendar)
    index = record.frame.index
    assert record.calendar == calendar
    assert record.frame.x.tolist() == list(values)
    assert index.is_unique and list(index.year) == list(times.year) and index[-1] == pd.Timestamp("2044-12-31")


@pytest.mark.parametrize(
    "text", ["0,0\n35,1.5\n", "flow\tloss\n0\t0\n35\t1,5", "0 0\n\n35 1.5", "Q (mm); $\n0; 0\n35; 1,5", "0, 0\n35, 1.5"]
)
def test_pasted_numbers(text):
    assert read_numbers(text, columns=2).to_numpy().tolist() == [[0, 0], [35, 1.5]]


@pytest.mark.parametrize("text", ["", "0,0\n35,", "0,0\n1,1\n35,lots", "0,lots\n1,1\n2,2", "1\n2", "0,0\n1,1\nx,2"])
def test_pasted_faults(text):
    with pytest.raises(InputError):
        read_numbers(text, columns=2)


def test_pasted_text_is_never_a_path(tmp_path):
    (path := tmp_path / "damage.csv").write_text("0,0\n35,1.5\n")
    assert read_numbers(path).shape == (2, 2)
    with pytest.raises(InputError):
        read_numbers(str(path))


@pytest.mark.parametrize(
    ("title", "area", "latitude"),
    [
        ("Catchment area: 130.5 km2\nLatitude: -35.5", 130.5, -35.5),
        ("# Area (km²) = 77\n# lat = 51.25", 77, 51.25),
        ("Area (km2): 12,5\nLatitude: 35.59 degrees S", None, None),
        ("Lake area: 3 km2\nLat 35.59S", None, None),
    ],
)
def test_area_and_latitude_are_taken_from_a_title_only_when_plain(read, river, title, area, latitude):
    record = read(f"{title}\n{river[:20].to_csv()}")
    assert (record.area, record.latitude) == (area, latitude)
