from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import ShortCircuitOperator
from airflow.sdk import DAG


def chain(dag_id, rule, **options):
    with DAG(dag_id, schedule=None):
        gate = ShortCircuitOperator(task_id="gate", python_callable=bool, **options)
        finish = EmptyOperator(task_id="finish", trigger_rule=rule)
        gate >> EmptyOperator(task_id="optional") >> finish >> EmptyOperator(task_id="notify", trigger_rule=rule)


chain("overridden", "none_failed")
chain("ok_respected", "none_failed", ignore_downstream_trigger_rules=False)
chain("ok_skipped_anyway", "none_failed_min_one_success")
chain("ok_nothing_can_fail", "one_failed")

with DAG("child", schedule=None):
    ShortCircuitOperator(task_id="gate", python_callable=bool) >> EmptyOperator(task_id="tidy", trigger_rule="all_done")

with DAG("ok_teardown", schedule=None):
    gate = ShortCircuitOperator(task_id="gate", python_callable=bool)
    gate >> EmptyOperator(task_id="work") >> EmptyOperator(task_id="tidy").as_teardown()
