from etesian.loading.suites import DagBundlesManager

__all__ = ["DagBundlesManager"]
