from etesian.loading.dag_bag import DagBag
from etesian.loading.suites import BundleDagBag, sync_bag_to_db

__all__ = ["BundleDagBag", "DagBag", "sync_bag_to_db"]
