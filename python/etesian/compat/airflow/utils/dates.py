from etesian.authoring.timetable_bases import cron_presets
from etesian.shims.dates import date_range, datetime_to_nano, days_ago, parse_execution_date

__all__ = ["cron_presets", "date_range", "datetime_to_nano", "days_ago", "parse_execution_date"]
