"""The Material theme, and the files that give Raingate its look."""

from importlib.resources import files
from typing import Any

ASSETS = files("raingate_assets")
TEXT_CSS = (ASSETS / "text.css").read_text(encoding="utf-8")
RECONNECT_JS = (ASSETS / "reconnect.js").read_text(encoding="utf-8")
LOGO = str(ASSETS / "logo.svg")


def _theme(primary: str, page: str, paper: str, text: str, muted: str, divider: str) -> dict[str, Any]:
    return {
        "palette": {
            "primary": {"main": primary},
            "background": {"default": page, "paper": paper},
            "text": {"primary": text, "secondary": muted},
            "divider": divider,
        },
        "shape": {"borderRadius": 8},
        "typography": {"fontSize": 13, "button": {"textTransform": "none", "fontWeight": 700}},
        "components": {
            "MuiButton": {"styleOverrides": {"root": {"boxShadow": "none", "whiteSpace": "nowrap"}}},
            "MuiInputAdornment": {"styleOverrides": {"root": {"& .MuiIconButton-root": {"color": muted}}}},
            "MuiToggleButton": {"styleOverrides": {"root": {"whiteSpace": "nowrap", "padding": "5px 12px"}}},
        },
    }


THEME = {
    "light": _theme("#0b6bb0", "#f3f6f9", "#ffffff", "#16222f", "#566575", "#dde4eb"),
    "dark": _theme("#6cb8ee", "#0d141c", "#161f2a", "#e6edf4", "#9dabba", "#2a3745"),
}
PAGE_STYLE = {
    "& .header": {"backgroundColor": "#0d2b45", "backgroundImage": "none", "boxShadow": "none", "color": "#fff"},
    "& .main": {"backgroundColor": "background.default"},
    "& .title": {"fontSize": "1.3rem", "fontWeight": 700, "letterSpacing": "-0.01em"},
    "& .logo": {"height": "2.2em !important", "marginRight": "-8px"},
}
