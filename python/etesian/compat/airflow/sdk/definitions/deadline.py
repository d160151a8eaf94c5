from etesian.authoring.unsupported import DeadlineAlert, DeadlineReference

__all__ = ["DeadlineAlert", "DeadlineReference"]
