"""Skip one task because its data is already there, and still run what comes after it.

A ShortCircuitOperator skips everything below it, whatever the trigger rules say, and a skipped parent skips a child
that has the default rule, `all_success`. `skip_if` skips only its own task, and `none_failed` lets `publish` go on.

    etesian dags test export 2024-03-05     # everything runs
    etesian dags test export 2024-03-05     # both exports are skipped; publish still runs
"""

import shlex

from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG

from example_data import DATA

EXPORTS = DATA / "exports"
ORDERS = shlex.quote(str(EXPORTS)) + "/orders-{{ ds }}.csv"


def customers_file(ds):
    return EXPORTS / f"customers-{ds}.csv"


def export_customers(ds):
    customers_file(ds).write_text("id,name\n1,Ariadne\n")


with DAG("export", schedule=None, doc_md=__doc__):
    prepare = BashOperator(task_id="prepare", bash_command=f"mkdir -p {shlex.quote(str(EXPORTS))}")
    orders = BashOperator(task_id="orders", bash_command=f"echo id,total > {ORDERS}", skip_if=f"test -s {ORDERS}")
    customers = PythonOperator(
        task_id="customers",
        python_callable=export_customers,
        skip_if=lambda context: customers_file(context["ds"]).exists(),
    )
    publish = BashOperator(task_id="publish", bash_command="echo published {{ ds }}", trigger_rule="none_failed")

    prepare >> [orders, customers] >> publish
