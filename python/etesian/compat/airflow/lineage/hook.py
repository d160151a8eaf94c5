from etesian.utils.observers import NoOpCollector, get_hook_lineage_collector

__all__ = ["NoOpCollector", "get_hook_lineage_collector"]
