from etesian.operators.bash import BashOperator
from etesian.utils.patching import share_names

__all__ = ["BashOperator"]

share_names(
    __name__, "etesian.operators.bash", "SubprocessHook SubprocessResult context_to_airflow_vars os working_directory"
)
