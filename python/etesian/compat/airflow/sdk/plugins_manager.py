from etesian.config.plugins import AirflowPlugin

__all__ = ["AirflowPlugin"]
