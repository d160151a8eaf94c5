from etesian.utils.observers import AirflowPlugin

__all__ = ["AirflowPlugin"]
