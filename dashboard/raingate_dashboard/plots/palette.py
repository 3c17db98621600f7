"""Colours that read on light and dark pages, and stay apart for colour-blind eyes (most are Okabe and Ito's)."""

OBSERVED = "#7b8896"
BAND = "#2f8ad0"  # predictions, and anything else that needs only one colour
RAIN = "#56b4e9"
TRUTH = "#d55e00"  # known values of a synthetic record, thresholds and other marks
TRUE_GATE = "#b3123c"  # shows on the experts' colours, and on light and dark pages
WARM_UP_SHADE, HELD_OUT_SHADE = "#8894a0", "#e6b800"

_EXPERTS = ("#e69f00", "#009e73", "#cc79a7", "#7f74e0")
_SERIES = ("#2f8ad0", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#7f74e0", "#a39b1c")
_CHAINS = ("#2f8ad0", "#56b4e9", "#4a63b8", "#8aa4bd")


def expert_colour(position: int) -> str:
    """The colour of an expert or mixture component, the same on every page."""
    return _EXPERTS[position % len(_EXPERTS)]


def series_colour(position: int) -> str:
    """For runs, scenarios and restarts."""
    return _SERIES[position % len(_SERIES)]


def chain_colour(position: int) -> str:
    """Blues, so that a chain is never taken for an expert."""
    return _CHAINS[position % len(_CHAINS)]
