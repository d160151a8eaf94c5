from etesian.runtime.other_dags import Client

__all__ = ["Client"]
