"""Derive the bundled demos from their sources: ``python assets/make_demos.py FOLDER``. See CREDITS.md beside them."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

OUT = Path(__file__).parent / "raingate_assets" / "demos"
FULDA_KM2 = 2976.41


def leaf_river(folder: Path) -> pd.DataFrame:
    frame = pd.read_csv(folder / "Leaf_Observations.csv", index_col=0)
    return frame[["P", "E0", "Qo"]].set_axis(["precip", "pet", "flow"], axis=1)


def fulda(folder: Path) -> pd.DataFrame:
    frame = pd.read_csv(folder / "fulda_climate.csv", index_col=0, comment="#", parse_dates=True, dayfirst=True)
    return pd.DataFrame({"precip": frame.Prec, "flow": frame.Q * 86.4 / FULDA_KM2, "temp": frame.tmean})


def cascades(folder: Path) -> pd.DataFrame:
    frame = pd.read_csv(folder / "skdownscale_livneh_wrf_47.78N_121.84W.csv", index_col=0)
    return frame.drop(columns="tmin").rename(columns={"prec": "precip"})


def marylebone(folder: Path) -> pd.DataFrame:
    """Means of days with at least 18 hours. Pollutants are the day before's, and wind is the same day's."""
    hours = pd.read_csv(folder / "openair_mydata.csv", index_col=0, parse_dates=True)
    hours["wind_east"] = -hours.ws * np.sin(np.radians(hours.wd))
    hours["wind_north"] = -hours.ws * np.cos(np.radians(hours.wd))
    days = hours.resample("D").mean().where(hours.resample("D").count() >= 18)
    before = days[["so2", "nox", "no2", "o3", "pm10", "co"]].shift().add_suffix("_day_before")
    frame = days[["so2", "ws", "wind_east", "wind_north"]].rename(columns={"ws": "wind_speed"}).join(before)
    frame = frame.assign(saturday=frame.index.day_of_week == 5, sunday=frame.index.day_of_week == 6)
    return frame[frame.so2 > 0].dropna().astype(float)


if __name__ == "__main__":
    for derive in (leaf_river, fulda, cascades, marylebone):
        path = OUT / f"{derive.__name__.replace('_', '-')}.csv.xz"
        derive(Path(sys.argv[1])).to_csv(path, index_label="date", float_format="%.5g", lineterminator="\n")
