"""When the result is pushed, what self.params holds, var.value.get without a default, and XComs of earlier runs."""

from airflow import DAG
from airflow.models import BaseOperator
from airflow.operators.python import PythonOperator

from probe import note


class Looking(BaseOperator):
    def execute(self, context):
        note("own_params", depth=self.params["depth"], has_extra="extra" in self.params)
        return "result"

    def post_execute(self, context, result=None):
        note("post_execute", pulled=context["ti"].xcom_pull(task_ids="look"))


def remember(ti, ds):
    note("earlier", pulled=ti.xcom_pull(task_ids="remember", key="day", include_prior_dates=True))
    ti.xcom_push(key="day", value=ds)


with DAG("more_running", schedule=None, params={"depth": 1}):
    Looking(task_id="look")
    PythonOperator(task_id="remember", python_callable=remember)
    PythonOperator(task_id="no_default", python_callable=lambda _: None, op_args=["{{ var.value.get('absent') }}"])
