from etesian.shims.web_plugins import AirflowApp

__all__ = ["AirflowApp"]
