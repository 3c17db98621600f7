"""Files to a record."""

from pathlib import Path
from typing import Any

import pandas as pd

from raingate.data.record import Column, Record

_KNOWN = {f"{role}_mm": Column(role, "mm/day") for role in ("precip", "pet", "flow")} | {"temp_c": Column("temp", "°C")}


def read(paths: Any, **options: Any) -> Record:
    path = paths if isinstance(paths, str | Path) else paths[0]
    if str(path).startswith("demo:"):
        from raingate.data.demos import demo

        return demo(str(path)[5:])
    frame = pd.read_csv(path)
    if "date" in frame:
        frame.index = pd.DatetimeIndex(frame.pop("date"))
    frame = frame.select_dtypes("number").astype(float)
    return Record(frame, {name: _KNOWN.get(name, Column()) for name in frame}, Path(path).stem)
