from etesian.loading.suites import get_dag, get_dags, process_subdir

__all__ = ["get_dag", "get_dags", "process_subdir"]
