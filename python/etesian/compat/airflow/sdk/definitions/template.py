from etesian.authoring.values import literal

__all__ = ["literal"]
