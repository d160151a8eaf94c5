from etesian.authoring.dag_bag import DagBag

__all__ = ["DagBag"]
