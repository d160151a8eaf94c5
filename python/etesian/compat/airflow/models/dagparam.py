from etesian.authoring.params import DagParam

__all__ = ["DagParam"]
