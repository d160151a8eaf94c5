"""What runs again after a deferral, and what is kept over it."""

from airflow import DAG
from airflow.models import BaseOperator
from naps import Nap

from probe import count, note


class Twice(BaseOperator):
    def pre_execute(self, context):
        note("steps", step="pre_execute")

    def execute(self, context):
        context["ti"].xcom_push("early", "kept")
        self.defer(trigger=Nap(0), method_name="again")

    def again(self, context, event):
        ti = context["ti"]
        note("steps", event=event, try_number=ti.try_number, early=ti.xcom_pull("twice", key="early"))
        if count("resumed") == 1:
            self.defer(trigger=Nap(0.1), method_name="again")

    def post_execute(self, context, result=None):
        note("steps", step="post_execute")


with DAG("more_deferral", schedule=None):
    Twice(task_id="twice", on_execute_callback=lambda context: note("steps", step="on_execute_callback"))
