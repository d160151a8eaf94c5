from etesian.values.fields import literal

__all__ = ["literal"]
