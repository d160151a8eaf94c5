from etesian.authoring.policies import hookimpl

__all__ = ["hookimpl"]
