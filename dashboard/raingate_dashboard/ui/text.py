"""Text, notices, tables and equations. Every string is escaped unless it is `Markup`, so users' text stays text."""

import math
import re
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple

import pandas as pd
from latex2mathml.converter import convert
from markupsafe import Markup, escape

Tone = Literal["info", "success", "warning", "error"]


def title(text: str, lead: str = "") -> Markup:
    return Markup("<h1>{}</h1><p class='muted'>{}</p>").format(text, lead)


def heading(text: str, lead: str = "") -> Markup:
    return Markup("<h2>{}</h2>").format(text) + (note(lead) if lead else "")


def paragraph(text: str) -> Markup:
    return Markup("<p>{}</p>").format(text)


def note(text: str) -> Markup:
    return Markup("<p class='muted small'>{}</p>").format(text)


def notice(text: object, tone: Tone = "info") -> Markup:
    role = "alert" if tone == "error" else "status"
    return Markup("<div class='notice {}' role='{}'>{}</div>").format(tone, role, text)


def progress(share: float | None = None) -> Markup:
    """A bar, which slides to and fro if the share done is unknown."""
    inside = "class='endless'" if share is None else f"style='width:{100 * min(share, 1):.0f}%'"
    return Markup(f"<div class='bar' role='progressbar'><div {inside}></div></div>")


def equation(latex: str) -> Markup:
    """MathML, which browsers draw without a script or an outside request. Never pass it users' text."""
    return Markup(f"<div class='scroll'>{convert(latex, display='block')}</div>")


def formulas(lines: Iterable[str]) -> Markup:
    """Equations that are written as plain text, a line each."""
    return Markup("<div class='formulas'>{}</div>").format(Markup().join(map(_with_powers, lines)))


def _with_powers(line: str) -> Markup:
    return paragraph(Markup(re.sub(r"\^(−?[\w.¼]+)", r"<sup>\1</sup>", str(escape(line)))))


def swatch(colour: str, label: str) -> Markup:
    return Markup("<span class='swatch' style='background:{}'></span>{}").format(colour, label)


def key(colours: Mapping[str, str]) -> Markup:
    """A legend that wraps on narrow screens and serves several figures."""
    return Markup().join(Markup("<span class='key'>{}</span>").format(swatch(c, name)) for name, c in colours.items())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def number(value: float, digits: int = 3) -> str:
    if not math.isfinite(value):
        return "–"
    whole = isinstance(value, Integral) or abs(value) >= 10**digits - 0.5
    return (f"{value:,.0f}" if whole else f"{value:#.{digits}g}".rstrip(".")).replace("-", "−")


class Tile(NamedTuple):
    label: str
    value: str
    hint: str = ""
    tone: Tone | None = None


def tiles(entries: Iterable[Tile]) -> Markup:
    """Headline figures, side by side."""
    tile = Markup("<div class='tile {0.tone}'>{0.label}<b>{0.value}</b><span class='muted'>{0.hint}</span></div>")
    return Markup("<div class='tiles'>{}</div>").format(Markup().join(map(tile.format, entries)))


def table(frame: pd.DataFrame, digits: int = 3) -> Markup:
    """A small table, without its index."""

    def cell(value: Any) -> str:
        if isinstance(value, Real) and not isinstance(value, bool):
            return f"<td class='number'>{number(value, digits)}</td>"  # type: ignore[arg-type]
        return f"<td>{escape('' if value is None else value)}</td>"

    align = [" class='number'" if dtype.kind in "fiu" else "" for dtype in frame.dtypes]
    head = "".join(f"<th{side}>{escape(name)}</th>" for name, side in zip(frame.columns, align, strict=True))
    body = "".join(f"<tr>{''.join(map(cell, row))}</tr>" for row in frame.itertuples(index=False))
    return Markup(f"<div class='scroll'><table><tr>{head}</tr>{body}</table></div>")
