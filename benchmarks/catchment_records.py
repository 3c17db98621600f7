"""The records that the catchment benchmarks share."""

from dataclasses import replace

from measure import shared_data

import raingate

RIVERS = ("us_leaf_river", "au_bass_227219", "fr_odet_J421191001", "au_cotter_410730", "au_scott_creek_A5030502")
PLAIN = {"likelihood": "boxcox", "autocorrelation": "none", "test_from": "none"}


def eleven_years(river: str) -> raingate.Record:
    """From the first observed flow."""
    record = raingate.read(shared_data() / "catchments" / f"{river}.csv")
    return replace(record, frame=record.frame[record.frame["flow_mm"].first_valid_index() :][:4018])
