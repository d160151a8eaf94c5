from etesian.authoring.timetable_bases import cron_presets
from etesian.shims.dates import (
    TimeUnit,
    date_range,
    datetime_to_nano,
    days_ago,
    infer_time_unit,
    parse_execution_date,
    round_time,
    scale_time_units,
)

__all__ = [
    "TimeUnit",
    "cron_presets",
    "date_range",
    "datetime_to_nano",
    "days_ago",
    "infer_time_unit",
    "parse_execution_date",
    "round_time",
    "scale_time_units",
]
