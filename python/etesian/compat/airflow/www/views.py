from etesian.utils.web_plugins import AirflowBaseView

__all__ = ["AirflowBaseView"]
