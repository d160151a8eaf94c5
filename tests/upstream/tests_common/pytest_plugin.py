"""The fixtures that Airflow's tests expect of every suite."""

from unittest import mock

import pytest
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG

from tests_common.dag_maker import DagMaker
from tests_common.sides import side
from tests_common.task_running import TaskRunner, running_instance
from tests_common.test_utils.taskinstance import TaskInstanceWrapper

pytest_plugins = [
    "tests_common.private_names",
    "tests_common.outcomes",
    "tests_common.surroundings",
    "tests_common.tidying",
    "tests_common.wording",
]

_OF_THE_RUN = {"logical_date": "logical_date", "run_id": "run_id", "run_type": "run_type", "dagrun_state": "state"}


def pytest_runtest_setup(item):
    if (backends := item.get_closest_marker("backend")) and "sqlite" not in backends.args:
        pytest.skip(f"needs {backends.args}")


@pytest.fixture
def session():
    yield (made := side.session())
    made.rollback()


@pytest.fixture
def clean_dags_dagruns_and_dagbundles():
    side.forget_dags()
    yield
    side.forget_dags()


@pytest.fixture
def testing_dag_bundle():
    side.store_dag(DAG("in_the_testing_bundle"))


@pytest.fixture
def dag_maker(request):
    yield DagMaker(request.module)
    side.forget_dags()


@pytest.fixture
def create_task_of_operator(dag_maker):
    def create(operator_class, *, dag_id, session=None, template_searchpath=None, **arguments):
        with dag_maker(dag_id, template_searchpath=template_searchpath):
            return operator_class(**arguments)

    return create


@pytest.fixture
def create_task_instance_of_operator(dag_maker, create_task_of_operator):
    def create(operator_class, **arguments):
        of_the_run = {theirs: arguments.pop(name) for name, theirs in _OF_THE_RUN.items() if name in arguments}
        task = create_task_of_operator(operator_class, **arguments)
        return TaskInstanceWrapper(dag_maker.create_ti(task.task_id, dag_run_kwargs=of_the_run), task)

    return create


@pytest.fixture
def create_task_instance(create_task_instance_of_operator):
    def create(dag_id="dag", task_id="op1", state=None, **arguments):
        ti = create_task_instance_of_operator(EmptyOperator, dag_id=dag_id, task_id=task_id, **arguments)
        ti.state = state
        return ti

    return create


@pytest.fixture
def create_dag_without_db():
    return lambda dag_id: DAG(dag_id, schedule=None, render_template_as_native_obj=True)


@pytest.fixture
def create_connection_without_db(monkeypatch):
    return lambda connection, session=None: monkeypatch.setenv(
        f"AIRFLOW_CONN_{connection.conn_id.upper()}", connection.as_json()
    )


@pytest.fixture
def mock_supervisor_comms():
    with side.supervisor() as comms:
        yield comms


@pytest.fixture
def sdk_connection_not_found():
    from airflow.sdk.exceptions import AirflowNotFoundException

    with mock.patch("airflow.sdk.Connection.get", side_effect=AirflowNotFoundException("The conn_id isn't defined")):
        yield


@pytest.fixture
def create_runtime_ti():
    yield running_instance
    side.forget_running()


@pytest.fixture
def run_task(create_runtime_ti, mock_supervisor_comms):
    return TaskRunner()
