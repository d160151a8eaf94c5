from etesian.authoring.defaults import apply_defaults

__all__ = ["apply_defaults"]
