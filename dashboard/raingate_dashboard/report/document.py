"""The report's HTML, with its styles, figures and BokehJS inside it, so that it needs no network."""

from datetime import date

import holoviews as hv
from bokeh import plotting
from bokeh.core.json_encoder import serialize_json
from bokeh.document import Document as BokehDocument
from bokeh.embed.util import standalone_docs_json
from bokeh.themes import Theme
from bokeh.util.paths import static_path
from markupsafe import Markup

from raingate import __version__
from raingate_dashboard.plots.house import Figure, key_of, without_legends
from raingate_dashboard.ui import text
from raingate_dashboard.ui.theme import ASSETS, TEXT_CSS, THEME

_PALETTE = THEME["light"]["palette"]
_COLOURS = {
    f"{group}-{shade}": colour
    for group in ("primary", "background", "text")
    for shade, colour in _PALETTE[group].items()
} | {"divider": _PALETTE["divider"], "info-main": "#0288d1", "success-main": "#2e7d32"}
_COLOURS |= {"warning-main": "#c75b00", "error-main": "#b3261e"}
_AXIS = {"axis_label_text_font_style": "normal", "axis_label_text_font_size": "12px", "minor_tick_line_color": None}
_AXIS |= dict.fromkeys(("axis_line_color", "major_tick_line_color"), _COLOURS["text-secondary"])
_FIGURES = {"attrs": {"Axis": _AXIS}}
_PAGE = Markup(
    "<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>"
    "<meta name='viewport' content='width=device-width, initial-scale=1'><title>{title}</title>"
    "<link rel='icon' href='data:,'><style>{styles}</style></head>\n"
    "<body><main><header>{logo}<div>{heading}</div></header>"
    "<noscript><p class='notice warning'>The figures need JavaScript. Open this file in a browser.</p></noscript>"
    "<div>{body}</div></main>\n<script>{library}</script>\n"
    "<script>Bokeh.embed.embed_items({figures}, [{places}])</script></body></html>\n"
)


def _json(value: object) -> Markup:
    """Safe inside a script element, whatever text it holds."""
    return Markup(serialize_json(value).replace("<", "\\u003c"))


class Document:
    def __init__(self, title: str, subtitle: str) -> None:
        self._title, self._subtitle = title, subtitle
        self._pieces: list[str] = []
        self._figures: list[plotting.figure] = []

    def section(self, title: str, *pieces: str) -> None:
        self._pieces.append(Markup("<section>{}{}</section>").format(text.heading(title), Markup().join(pieces)))

    def figure(self, title: str, *figures: Figure, note: str = "") -> Markup:
        """Still and drawn as SVG, which prints sharply."""
        places = []
        key: dict[str, str] = {}
        for figure in figures:
            key |= key_of(figure)
            plot = hv.render(without_legends(figure), backend="bokeh")
            plot.update(output_backend="svg", toolbar_location=None)
            plot.toolbar.update(active_drag=None, active_scroll=None)
            places.append(f"<div id='figure{len(self._figures)}' style='min-height:{plot.height}px'></div>")
            self._figures.append(plot)
        block = Markup("<figure><h3>{}</h3>{}{}{}</figure>")
        return block.format(title, text.key(key), Markup("".join(places)), text.note(note) if note else "")

    def html(self, first: str) -> str:
        drawing = BokehDocument(theme=Theme(json=_FIGURES))
        for plot in self._figures:
            drawing.add_root(plot)
        figures = standalone_docs_json(self._figures)
        roots = {plot.id: f"figure{number}" for number, plot in enumerate(self._figures)}
        variables = "".join(f"--mui-palette-{name}:{colour};" for name, colour in _COLOURS.items())
        made = f"{self._subtitle} · Reported by Raingate {__version__} on {date.today().isoformat()}"
        page = _PAGE.format(
            title=self._title,
            styles=Markup(f":root{{{variables}}}\n{TEXT_CSS}{(ASSETS / 'report.css').read_text(encoding='utf-8')}"),
            logo=Markup((ASSETS / "logo.svg").read_text(encoding="utf-8")),
            heading=text.title(self._title, made),
            body=Markup().join([first, *self._pieces]),
            library=Markup((static_path() / "js" / "bokeh.min.js").read_text(encoding="utf-8")),
            figures=_json(figures),
            places=_json({"docid": next(iter(figures)), "roots": roots, "root_ids": list(roots)}),
        )
        return str(page)
