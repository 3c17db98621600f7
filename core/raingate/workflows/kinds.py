"""The table of the kinds of fit."""

from raingate.catchment import migration as catchment_migration
from raingate.catchment.engine import CatchmentEngine
from raingate.catchment.run import CatchmentRun
from raingate.catchment.settings import CatchmentSettings
from raingate.runs.kind import Kind
from raingate.station import migration as station_migration
from raingate.station.engine import StationEngine
from raingate.station.run import StationRun
from raingate.station.settings import StationSettings

KINDS = {
    CatchmentSettings.kind: Kind(CatchmentSettings, CatchmentEngine, CatchmentRun, catchment_migration.migrate),
    StationSettings.kind: Kind(StationSettings, StationEngine, StationRun, station_migration.migrate),
}
