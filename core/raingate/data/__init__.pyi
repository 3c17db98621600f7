from . import sources as sources
from .durations import DAY as DAY, counted_rows as counted_rows, step_name as step_name, step_text as step_text
from .export import table_bytes as table_bytes, write_table as write_table
from .forcing import (
    Forcing as Forcing,
    catchment_forcing as catchment_forcing,
    names_with as names_with,
    require_units as require_units,
)
from .limits import MAX_BYTES as MAX_BYTES
from .numeric import read_numbers as read_numbers
from .options import ROLES as ROLES, ReadOptions as ReadOptions
from .periods import (
    FITTING as FITTING,
    HELD_OUT as HELD_OUT,
    WARM_UP as WARM_UP,
    Periods as Periods,
    row_label as row_label,
    split as split,
)
from .quality import checks as checks
from .questions import Question as Question, answered as answered
from .record import Record as Record
from .remedies import runs as runs
from .sources import Upload as Upload
from .steps import daily_means as daily_means, step_seconds as step_seconds
from .summary import looks_like_catchment as looks_like_catchment, obstacle as obstacle, summarise as summarise
from .units import (
    FLOW_UNITS as FLOW_UNITS,
    from_depth as from_depth,
    is_discharge as is_discharge,
    parse_unit as parse_unit,
    usual_units as usual_units,
    with_unit as with_unit,
)
