from etesian.loading.policies import hookimpl

__all__ = ["hookimpl"]
