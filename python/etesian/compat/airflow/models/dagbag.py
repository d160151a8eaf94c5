from etesian.loading.dag_bag import DagBag

__all__ = ["DagBag"]
