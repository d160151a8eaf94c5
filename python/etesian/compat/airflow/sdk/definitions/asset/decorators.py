from etesian.authoring.asset_decorator import asset

__all__ = ["asset"]
