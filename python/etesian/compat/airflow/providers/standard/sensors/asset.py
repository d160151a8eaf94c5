from etesian.sensors.asset import (
    AssetEventSensor,
    AssetEventTimeBound,
    DataIntervalEnd,
    DataIntervalStart,
    LogicalDate,
    RunAfter,
    RunStart,
)

__all__ = [
    "AssetEventSensor",
    "AssetEventTimeBound",
    "DataIntervalEnd",
    "DataIntervalStart",
    "LogicalDate",
    "RunAfter",
    "RunStart",
]
