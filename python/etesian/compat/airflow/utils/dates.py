from etesian.utils.dates import cron_presets, days_ago, parse_execution_date

__all__ = ["cron_presets", "days_ago", "parse_execution_date"]
