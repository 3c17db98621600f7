"""Read a damage table as people write it."""

import re
from typing import Any

from raingate.data.numeric import read_numbers
from raingate.data.sources import Source
from raingate.data.units import parse_unit


def read_damage(source: Source) -> dict[str, Any]:
    """The settings given by a table of levels and losses: a `Path`, an `Upload` or pasted text."""
    table = read_numbers(source, columns=2)
    words = re.split(r"[\s_(\[\])]+", str(table.columns[0]))
    unit = next((word for word in reversed(words) if parse_unit(word)), "")
    return {"damage": tuple(table.to_numpy().ravel()), "damage_unit": unit}
