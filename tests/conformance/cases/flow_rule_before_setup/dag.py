"""A task's rule can end it before an indirect setup has ended. A setup that ends as early has the first say."""

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG


def step(task_id, command="true", **options):
    return BashOperator(task_id=task_id, bash_command=command, **options)


with DAG("flow_rule_before_setup"):
    quick = step("quick", priority_weight=100)
    late = step("late", trigger_rule="all_failed")
    quick >> step("late_setup", "false").as_setup() >> step("below_late_setup") >> late
    quick >> late
    level = step("level", trigger_rule="all_failed")
    step("level_setup", "sleep 0.5; false").as_setup() >> step("below_level_setup") >> level
    quick >> level
