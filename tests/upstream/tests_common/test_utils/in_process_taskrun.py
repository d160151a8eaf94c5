"""Airflow's own helper of this name spares the database. This one uses it, and gives the same outcome."""

from types import SimpleNamespace

from airflow.utils.types import DagRunType

from tests_common.sides import side


def run_task_no_db(task, create_runtime_ti, logical_date):
    side.forget_dags()
    side.store_dag(task.dag)
    dates = {"logical_date": logical_date, "run_after": logical_date, "data_interval": (logical_date, logical_date)}
    run = side.create_run(task.dag, run_id="test", run_type=DagRunType.MANUAL, state="running", **dates)
    ti, error = run.get_task_instance(task.task_id), None
    try:
        side.run_instance(ti, task)
    except Exception as raised:
        error = raised
    return SimpleNamespace(ti=ti, state=ti.state, error=error), None


def pushed_xcom(xcoms, ti):
    return ti.xcom_pull(task_ids=ti.task_id)
