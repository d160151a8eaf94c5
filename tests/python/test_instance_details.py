"""Members of `ti` that Airflow's `dag.test()` cannot show, and so are not in tests/e2e/team_suites."""

import asyncio

from etesian.authoring.dag import DAG
from etesian.operators.bash import BashOperator
from etesian.runtime.scratch import scratch
from etesian.runtime.task_instance import TaskInstance


def test_xcoms_from_a_coroutine_and_the_fields_of_another_instance(folder):
    with DAG("details", schedule=None) as dag:
        task = BashOperator(task_id="t", bash_command="echo {{ ti.xcom_pull('t', key='note') }}")
    ti = TaskInstance(task, dag_run=dag.create_dagrun(run_id="r"))
    try:
        asyncio.run(ti.axcom_push("note", [1]))
        assert asyncio.run(ti.axcom_pull("t", key="note")) == [1]
        ti.get_rendered_template_fields()
    finally:
        scratch.forget("details")
    assert (ti.task.bash_command, "{{" in task.bash_command) == ("echo [1]", True)
