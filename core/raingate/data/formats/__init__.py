"""Agencies' formats, each a description on top of the shared table reader."""

import re

from raingate.data.formats import rivers, weather
from raingate.data.formats.description import Format

FORMATS = (*rivers.FORMATS, *weather.FORMATS)
PLAIN = Format(name="", mark="")


def recognise(name: str, text: str) -> Format:
    lines = (line[:1500] for line in text[:30_000].split("\n")[:150])
    start = "\n".join([name.replace("\n", " ")[-200:], *lines])
    return next((one for one in FORMATS if re.search(one.mark, start, re.I)), PLAIN)
