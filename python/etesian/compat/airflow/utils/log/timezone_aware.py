from etesian.shims.logs import TimezoneAware

__all__ = ["TimezoneAware"]
