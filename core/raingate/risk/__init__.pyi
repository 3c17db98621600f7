from . import wording as wording
from .amounts import money as money, rounded as rounded
from .assessment import loss as loss, loss_settings as loss_settings, refine as refine
from .curve import find_threshold as find_threshold
from .damage_table import read_damage as read_damage
from .hazard import observed_hazard as observed_hazard
from .levels import level_unit as level_unit
from .options import (
    BASELINE as BASELINE,
    MAX_OPTIONS as MAX_OPTIONS,
    Costs as Costs,
    Difference as Difference,
    OptionComparison as OptionComparison,
    as_changes as as_changes,
    assess_option as assess_option,
    compare_options as compare_options,
    side_by_side as side_by_side,
)
from .relevance import idle_options as idle_options, refuse_idle as refuse_idle
from .results import RETURN_PERIODS as RETURN_PERIODS, Assessment as Assessment
from .settings import STATISTICS as STATISTICS, LossSettings as LossSettings
from .sources import Source as Source, is_rain as is_rain
from .subject import Subject as Subject, source_key as source_key
from .suggestion import suggested_options as suggested_options
from .wording import length as length
