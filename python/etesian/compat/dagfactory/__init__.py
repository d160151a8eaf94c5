"""dag-factory's names, so that its loader scripts work whether or not it is installed."""

from etesian.yaml_dags.scripts import DagFactory, load_yaml_dags
from etesian.yaml_dags.shadowing import yield_to_users_module

__all__ = ["DagFactory", "load_yaml_dags"]
__version__ = "1.1.0"

yield_to_users_module(__name__)
