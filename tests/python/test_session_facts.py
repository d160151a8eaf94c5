"""What `check` is told of the writes that a session would refuse."""

import textwrap

import pytest

FILE = """
import functools
from airflow import DAG, models, settings
from airflow.models import BaseOperator, Connection, DagModel, DagRun, Log, TaskInstance as TI, XCom
from airflow.operators.python import PythonOperator
from airflow.utils.session import provide_session
from airflow.utils.state import State
from sqlalchemy import delete, text, update

@provide_session
def write(context, session=None):
{body}

def helper():
    write({{}})

class Mine(BaseOperator):
    def execute(self, context):
        self.tidy()

    def tidy(self):
        helper()

with DAG("d", default_args={{"on_failure_callback": functools.partial(write)}}):
    PythonOperator(task_id="function", python_callable=lambda: helper())
    Mine(task_id="method")
"""


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("session.query(XCom).filter(XCom.dag_id == 'd').delete(synchronize_session=False)", "deleting from xcom"),
        ("query = session.query(models.DagModel)\nquery = query.filter_by()\nquery.delete()", "deleting from dag"),
        ("for row in session.query(TI).all():\n    session.delete(row)", "deleting from task_instance"),
        ("from airflow.models import DagTag\nsession.execute(delete(DagTag))", "deleting from dag_tag"),
        ("session.execute(update(TI).where(TI.dag_id == 'd').values(pool='p'))", "changing task_instance.pool"),
        ("session.query(DagRun).update({DagRun.conf: {}})", "changing dag_run.conf"),
        ("ti = context['ti']\nti.max_tries += 1\nsession.merge(ti)", "changing task_instance.max_tries"),
        ("context['ti'].set_state(State.UP_FOR_RETRY)", "setting a task instance's state to 'up_for_retry'"),
        ("run = DagRun(dag_id='d')\nsession.add(run)", "adding a row to dag_run"),
        ("session.execute(text(f'DELETE FROM log WHERE id < {context}'))", "DELETE on log"),
        ("sql = 'UPDATE dag SET is_paused = 1, owners = 2'\nsession.execute(sql)", "changing dag.owners"),
        ("session.query(Log).count()", "uses Log, which is not supported"),
        ("session.query(Connection).delete()\nsession.add(Connection(conn_id='c'))", None),
        ("for model in session.query(DagModel):\n    model.is_paused = True", None),
        ("session.query(XCom).delete()\nsession.query(DagRun).delete()", None),
        ("ti = session.query(TI).first()\nti.state = State.SKIPPED\nti.end_date = None\nti.note = 'n'", None),
        ("context['cursor'].execute('DELETE FROM orders')\nsession.commit()", None),
    ],
)
def test_a_refused_write_is_found_in_functions_methods_and_callbacks(folder, body, words):
    document = folder.document(FILE.format(body=textwrap.indent(body, "    ")))
    for owner in document, *document["tasks"]:
        causes = [use["cause"] for use in owner.get("facts", {}).get("unsupported", [])]
        assert [cause.startswith("write ") and cause.endswith(words or "?") for cause in causes] == [True] * bool(words)
