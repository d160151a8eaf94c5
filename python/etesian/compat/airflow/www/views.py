from etesian.shims.web_plugins import AirflowBaseView

__all__ = ["AirflowBaseView"]
