"""The table of the kinds of fit."""

from raingate.catchment import migration as catchment_migration, relevance as catchment_relevance
from raingate.catchment.cross_validation import cross_validated_density
from raingate.catchment.engine import CatchmentEngine
from raingate.catchment.run import CatchmentRun
from raingate.catchment.settings import CatchmentSettings
from raingate.runs.kind import Kind
from raingate.station import migration as station_migration, relevance as station_relevance
from raingate.station.engine import StationEngine
from raingate.station.run import StationRun
from raingate.station.settings import StationSettings

KINDS = {
    CatchmentSettings.kind: Kind(
        settings=CatchmentSettings,
        engine=CatchmentEngine,
        run=CatchmentRun,
        migrate=catchment_migration.migrate,
        idle_options=catchment_relevance.idle_options,
        cross_validate=cross_validated_density,
    ),
    StationSettings.kind: Kind(
        settings=StationSettings,
        engine=StationEngine,
        run=StationRun,
        migrate=station_migration.migrate,
        idle_options=station_relevance.idle_options,
        cross_validate=StationRun.stacking_density,
    ),
}
