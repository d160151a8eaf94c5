from etesian.authoring.clearing import (
    set_dag_run_state_to_failed,
    set_dag_run_state_to_queued,
    set_dag_run_state_to_success,
    set_state,
)

__all__ = ["set_dag_run_state_to_failed", "set_dag_run_state_to_queued", "set_dag_run_state_to_success", "set_state"]
