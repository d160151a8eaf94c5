from etesian.values.params import DagParam

__all__ = ["DagParam"]
