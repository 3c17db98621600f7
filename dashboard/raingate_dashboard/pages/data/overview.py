"""What the Data page shows of a record. The work is done once, on a thread."""

from typing import Any

import pandas as pd

from raingate.data import ROLES, Record, checks, obstacle, row_label, summarise
from raingate_dashboard.plots.record import gap_spans, gaps
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import plot, stack

MOST_COLUMNS, MOST_TIMELINES, PREVIEW_ROWS = 100, 12, 8


class Overview:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.summary, self.obstacle, self.checks = summarise(record), obstacle(record), checks(record)
        about = self.summary["columns"]
        telling = sorted(about, key=lambda name: (about[name]["role"] == "other", not about[name]["missing"]))
        self._gaps = {name: gap_spans(record, name) for name in telling[:MOST_TIMELINES]}

    def tiles(self) -> str:
        summary, about = self.summary, self.summary["columns"].values()
        blank = sum(column["missing"] for column in about)
        tiles = [
            text.Tile("Rows", f"{summary['rows']:,}", summary["step"]),
            text.Tile("From", summary["first"][:10], f"to {summary['last'][:10]}"),
            text.Tile(
                "Columns", str(len(about)), f"{text.counted(blank, 'value')} missing" if blank else "no value missing"
            ),
        ]
        for label, value, unit in (("Area", summary["area"], "km²"), ("Latitude", summary["latitude"], "° north")):
            if value is not None:
                tiles.append(text.Tile(label, f"{value:,.6g}", unit))
        yearly = {column["role"]: 365.25 * column["mean"] for column in about if column["unit"] == "mm/day"}
        for role, label in (("precip", "Rain"), ("pet", "PET"), ("flow", "Flow")):
            if role in yearly:
                tiles.append(text.Tile(label, text.number(yearly[role]), "mm a year"))
        return text.tiles(tiles)

    def columns(self) -> Any:
        rows = [
            (name, ROLES.get(about["role"], ""), about["unit"], about["missing"], about["mean"])
            for name, about in list(self.summary["columns"].items())[:MOST_COLUMNS]
        ]
        more = len(self.record.columns) - len(rows)
        table = text.table(pd.DataFrame(rows, columns=["Column", "Role", "Unit", "Missing", "Mean"]), 4)
        return stack(table, text.note(f"And {more:,} more columns.") if more else "")

    def preview(self) -> str:
        head = self.record.frame.iloc[:PREVIEW_ROWS, :MOST_COLUMNS]
        dates = [row_label(head.index, row) for row in range(len(head))]
        head.insert(0, "Date" if isinstance(head.index, pd.DatetimeIndex) else "Row", dates, allow_duplicates=True)
        return text.table(head, 4)

    def gaps(self) -> Any:
        if not any(len(spans) for spans in self._gaps.values()):
            return text.paragraph("There are no gaps: every column has a value in every row.")
        return plot(gaps(self.record.frame.index, self._gaps))
