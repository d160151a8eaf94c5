from etesian.runtime.macros import *  # noqa: F403
from etesian.runtime.macros import __getattr__ as __getattr__

# A package, so that a plugin's macros can be imported from `airflow.macros.NAME`.
__path__: list[str] = []
