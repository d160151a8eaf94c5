from etesian.authoring.timetable_bases import CronMixin
from etesian.authoring.timetable_bases import cron_presets as CRON_PRESETS

__all__ = ["CRON_PRESETS", "CronMixin"]
