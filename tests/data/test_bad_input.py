"""Damaged and oversized files give a message, and users' text stays text."""

import contextlib
import gzip
import io
import json
import zipfile

import h5py
import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from data.layouts import LAYOUTS
from data.test_tables import SAVINGS
from hypothesis import given, settings, strategies as st
from python_calamine import CalamineWorkbook

import raingate
from raingate import InputError
from raingate.data import limits
from raingate.data.export import table_bytes, write_table
from raingate.data.numeric import read_numbers
from raingate.data.summary import summarise

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
JUNK = [
    b"",
    b"\n",
    b",",
    b";",
    b'"',
    b" ",
    b"\t",
    b"-",
    b"#",
    b"x",
    b"0",
    b"99999999999",
    b"e999",
    b":",
    b"\xff",
    b"\0",
]
damages = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 3, 20, 10**6]), st.sampled_from(JUNK)), min_size=1, max_size=3
)
SMALL = pd.DataFrame(
    {"precip_mm": 1.5, "pet_mm": 2.0, "flow_mm": 0.25, "temp_c": -3.5},
    pd.date_range("1999-01-10", periods=8, name="date"),
)


def damaged(content, damage):
    content = content.encode() if isinstance(content, str) else content
    for share, lost, junk in damage:
        at = int(share * len(content))
        content = content[:at] + junk + content[at + lost :]
    return content


def record_or_message(read, files, **options):
    with contextlib.suppress(InputError):
        record = read(files, **options)
        assert record.frame.index.is_unique and record.frame.index.is_monotonic_increasing
        assert len(record.frame) and not np.isinf(record.frame.to_numpy()).any()
        assert list(summarise(record)["columns"]) == list(record.frame)


@seeded
@given(st.sampled_from(list(LAYOUTS)), damages)
def test_damaged_agency_files(read, layout, damage):
    files, options, _ = LAYOUTS[layout]
    name = next(iter(files))
    record_or_message(read, files | {name: damaged(files[name], damage)}, **options)


@seeded
@given(st.sampled_from(list(SAVINGS)), damages)
def test_damaged_tables(read, saving, damage):
    record_or_message(read, damaged(SAVINGS[saving](SMALL), damage))


@seeded
@given(st.text('0123456789,;.-/: \t\n"#ex', max_size=60))
def test_any_text(read, text):
    record_or_message(read, "date,y\n" + text)
    with contextlib.suppress(InputError):
        assert np.isfinite(read_numbers(text).to_numpy()).all()


def test_limits(read, tmp_path):
    with (path := tmp_path / "big.csv").open("wb") as stream:
        stream.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 200 MB"):
        raingate.read(path)
    for text, what in (
        ("1\n" * (limits.MAX_ROWS + 9), "rows"),
        (("1," * 3000 + "1\n") * 3, "columns"),
        ("1," * 200_000, "columns"),
        ("1" * 200_000, "longer than the limit"),
        ({f"{number}.csv": "1" for number in range(201)}, "more files"),
    ):
        with pytest.raises(InputError, match=what):
            read(text)


def test_the_limit_counts_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 10**6)
    text, buffer = b"1,2\n" * 300_000, io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    for packed in (gzip.compress(text), buffer.getvalue()):
        with pytest.raises(InputError, match="unpacked"):
            read(packed)


def test_a_stray_cell_in_the_far_corner_of_a_sheet(read):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("ZZ1000000", 1)
    with pytest.raises(InputError, match="cells"):
        read(buffer.getvalue())


def test_netcdf_that_is_huge_or_not_self_contained(read):
    with h5py.File(huge := io.BytesIO(), "w") as file:
        time = file.create_dataset("time", (10**10,), "f8", chunks=(1000,))
        time.attrs["units"] = "days since 2000-01-01"
        time.make_scale()
    with pytest.raises(InputError, match="limit"):
        read(huge.getvalue())
    with h5py.File(linked := io.BytesIO(), "w") as file:
        file["time"] = h5py.ExternalLink("other.nc", "time")
    with pytest.raises(InputError, match="other files"):
        read(linked.getvalue())


def test_exports_keep_text_as_text(tmp_path):
    frame = pd.DataFrame({"=1+1": ["@SUM(A1)", "plain"], "x": [-1.5, 2]}, pd.Index(["+a", "b"], name="run"))
    assert table_bytes(frame, ".csv") == b"run,'=1+1,x\n'+a,'@SUM(A1),-1.5\nb,plain,2.0\n"
    write_table(frame, path := tmp_path / "out.xlsx")
    cells = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells[:2] == [["run", "=1+1", "x"], ["+a", "@SUM(A1)", -1.5]]
    with pytest.raises(InputError, match="Could not write"):
        write_table(frame, tmp_path / "absent" / "out.csv")


def test_inspect(cli, river, tmp_path):
    river.rename(columns={"flow_mm": "Q", "temp_c": "[bold]<b>x"}).to_csv(path := tmp_path / "river.csv")
    refused = cli("inspect", path, "--json")
    assert (refused.returncode, refused.stdout) == (2, "") and "--unit Q=UNIT" in refused.stderr
    assert cli("inspect", path, "--station").returncode == 0
    found = json.loads(cli("inspect", path, "--unit", "Q=m3/s", "--area", 8.64, "--json").stdout)
    assert (found["first"], found["last"]) == ("1999-01-01", "2002-01-04")
    flow = {"role": "flow", "unit": "mm/day", "missing": 0, "mean": pytest.approx(10 * river.flow_mm.mean())}
    assert found["columns"]["Q"] == flow | {"file_unit": "m3/s"}
    printed = cli("inspect", path, "--unit", "Q=m3/s", "--area", 8.64).stdout
    assert "[bold]<b>x" in printed and "runoff ratio" in printed and "--area" in printed
    assert "Cannot read" in cli("inspect", tmp_path / "absent.csv").stderr


@pytest.mark.parametrize("start", ["1850-01-01", "1899-12-25", "1900-01-01", "1900-03-01"])
def test_an_excel_export_keeps_early_dates(tmp_path, start):
    frame = pd.DataFrame({"precip_mm": np.arange(100.0)}, pd.date_range(start, periods=100, name="date"))
    write_table(frame, tmp_path / "rain.xlsx")
    written = pd.read_excel(tmp_path / "rain.xlsx", engine="calamine")
    assert list(pd.to_datetime(written["date"])) == list(frame.index)
    assert list(raingate.read(tmp_path / "rain.xlsx").frame.index) == list(frame.index)
