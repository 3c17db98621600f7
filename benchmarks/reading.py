"""Reading files: time beside a bare ``pandas.read_csv``, large files, and how soon oversized ones are refused."""

import gzip
import io
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_seconds, print_table

import raingate

# Runs in a fresh process, with a thread watching its memory.
READ_ONCE = """
import json, sys, threading, time, psutil, raingate
read, process, peak = raingate.read, psutil.Process(), [psutil.Process().memory_info().rss]
def watch():
    while True:
        peak[0] = max(peak[0], process.memory_info().rss)
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
began = time.perf_counter()
try:
    outcome = f"{len(read(sys.argv[1]).frame):,} rows"
except raingate.InputError as error:
    outcome = "refused"
print(json.dumps([outcome, time.perf_counter() - began, peak[0] / 1e6]))
"""


def catchment(rows: int, step: str = "D") -> pd.DataFrame:
    values = np.random.default_rng(0).gamma(0.7, 4, (rows, 4)).round(4)
    index = pd.date_range("1920-01-01", periods=rows, freq=step, name="date")
    return pd.DataFrame(values, index, ["precip_mm", "pet_mm", "flow_mm", "temp_c"])


def century(folder: Path) -> Iterator[tuple[object, ...]]:
    frame = catchment(36_525)
    parts = frame.assign(year=frame.index.year, month=frame.index.month, day=frame.index.day)
    frame.to_csv(folder / "clean.csv")
    frame.to_csv(folder / "semicolons, decimal commas.csv", sep=";", decimal=",", date_format="%d.%m.%Y")
    frame.to_csv(folder / "month names.csv", date_format="%d-%b-%Y")
    frame.to_csv(folder / "UTF-16, tabs.txt", sep="\t", encoding="utf-16")
    frame.mask(frame > 20).to_csv(folder / "words for missing.csv", na_rep="no data")
    parts.to_csv(folder / "spaces, year month day.txt", sep=" ", index=False)
    frame.to_excel(folder / "workbook.xlsx", engine="xlsxwriter")
    frame.to_xarray().to_netcdf(folder / "NetCDF.nc", engine="h5netcdf")
    bare = best_seconds(lambda: pd.read_csv(folder / "clean.csv"))
    for path in sorted(folder.iterdir()):
        yield path.name, best_seconds(lambda path=path: raingate.read(path), 3), bare, 3 * bare + 0.2


def large(folder: Path) -> Iterator[tuple[object, ...]]:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as packed:
        packed.writestr("a.csv", b"1,2\n" * 60_000_000)
    makers = {
        "1,000 years of days": lambda: catchment(365_250).to_csv().encode(),
        "15-minute rows": lambda: catchment(2_150_000, "15min").to_csv().encode(),
        "too many bytes": lambda: b"1.25,2.5\n" * 24_000_000,
        "too many rows": lambda: b"1.25,2.5\n" * 20_000_000,
        "too many columns": lambda: (b"1.5," * 50_000 + b"1\n") * 500,
        "too many cells": lambda: (b"1," * 999 + b"1\n") * 50_000,
        "zip of 240 MB": archive.getvalue,
        "gzip of 2 GB": lambda: gzip.compress(b"1,2\n" * 5_000_000) * 100,
    }
    for name, make in makers.items():
        size = (path := folder / "large.csv").write_bytes(make())
        printed = subprocess.run([sys.executable, "-c", READ_ONCE, path], capture_output=True, check=True).stdout
        yield name, size / 1e6, *json.loads(printed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        headers = "Saved as", "raingate.read (s)", "read_csv of a clean copy (s)", "3 × that + 0.2 (s)"
        print_table("100 years of daily data", headers, century(Path(scratch)))
        print_table("Large files", ("File", "MB", "Outcome", "Seconds", "Peak memory (MB)"), large(Path(scratch)))
