import functools

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG


def post_to_chat():
    pass


def post_to(context, channel, token="secret"):
    pass


def keywords_only(**context):
    pass


def supplies_channel(function):
    @functools.wraps(function)
    def wrapper(context):
        function(context, "alerts")

    return wrapper


with DAG("no_parameter", schedule=None, default_args={"on_failure_callback": post_to_chat}):
    for name in ("extract", "load", "report"):
        BashOperator(task_id=name, bash_command="true")

with DAG("other_shapes", schedule=None, on_success_callback=keywords_only):
    BashOperator(task_id="two", bash_command="true", on_retry_callback=[print, post_to])

with DAG("ok_callbacks", schedule=None, on_failure_callback=functools.partial(post_to, channel="alerts")):
    BashOperator(task_id="a", bash_command="true", on_failure_callback=[lambda *args: None, supplies_channel(post_to)])

with DAG("ok_notifying_tasks", schedule=None):
    finish = EmptyOperator(task_id="finish", trigger_rule="none_failed")
    finish >> BashOperator(task_id="tell_success", bash_command="true", trigger_rule="none_failed")
    finish >> BashOperator(task_id="tell_failure", bash_command="true", trigger_rule="one_failed")
