from etesian.yaml_dags.scripts import DagFactory, load_yaml_dags

_DagFactory = DagFactory

__all__ = ["DagFactory", "_DagFactory", "load_yaml_dags"]
