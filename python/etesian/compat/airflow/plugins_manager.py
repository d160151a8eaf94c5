from etesian.runtime.plugins import AirflowPlugin

__all__ = ["AirflowPlugin"]
