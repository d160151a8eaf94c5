"""XComs that pass through a backend or a pickle, and those that one task writes for another."""

import pytest

SHELF = """
    import json, os, uuid
    from airflow.models.xcom import BaseXCom

    class Shelf(BaseXCom):
        @staticmethod
        def serialize_value(value, *, key=None, task_id=None, **place):
            path = f"{os.environ['OUT']}/shelved-{task_id}-{uuid.uuid4().hex}"
            with open(path, "w") as file:
                json.dump(value, file)
            return BaseXCom.serialize_value(path)

        @staticmethod
        def deserialize_value(result):
            with open(BaseXCom.deserialize_value(result)) as file:
                return json.load(file)

        @staticmethod
        def purge(xcom, session):
            os.remove(xcom.value)

    class Raw(BaseXCom):
        @staticmethod
        def serialize_value(value):
            return b"\\xff" + json.dumps(value).encode()

        @staticmethod
        def deserialize_value(result):
            return json.loads(result.value[1:])

    class Bypassing(BaseXCom):
        @classmethod
        def set(cls, *args, **kwargs):
            pass
"""
START = """
import os
from datetime import timedelta
from airflow import DAG
from airflow.decorators import task
from airflow.operators.bash import BashOperator

def note(*words):
    with open(os.environ["OUT"] + "/seen", "a") as file:
        print(*words, file=file)

with DAG("d", schedule=None):
"""
EVERY_WAY = """
    @task
    def numbers():
        return list(range(150))

    @task
    def few():
        return [1, 2]

    @task
    def double(x):
        return x * 2

    @task.branch
    def choose():
        return "bash"

    @task
    def gather(doubled, many, text):
        note(list(doubled), many[-1], text)

    bash = BashOperator(task_id="bash", bash_command="echo {{ ti.xcom_pull('few')[1] }}")
    two = few()
    two >> choose() >> [bash, BashOperator(task_id="other", bash_command="false")]
    gather(double.expand(x=two), numbers(), bash.output)
"""


def use(home, backend, dialect=3):
    (home.path / "plugins").mkdir(exist_ok=True)
    home.write("../plugins/shelf.py", SHELF)
    home.env |= {"AIRFLOW__CORE__XCOM_BACKEND": f"shelf.{backend}", "AIRFLOW__ETESIAN__DIALECT": str(dialect)}


def shelved(home, task_id):
    return [path.read_text() for path in home.out.glob(f"shelved-{task_id}-*")]


@pytest.mark.parametrize(("backend", "dialect"), [("Shelf", 2), ("Shelf", 3), ("Raw", 2)])
def test_every_way_of_passing_a_value_goes_through_the_backend(home, backend, dialect):
    use(home, backend, dialect)
    home.write("d.py", START + EVERY_WAY)
    home.run("dags", "test", "d")
    assert home.lines("seen") == ["[2, 4] 149 2"]
    assert home.states("d")["other"] == "skipped"
    assert shelved(home, "bash") == (['"2"'] if backend == "Shelf" else [])


def test_a_new_try_purges_what_the_last_one_stored(home):
    use(home, "Shelf")
    flaky = """
    @task(retries=1, retry_delay=timedelta(0))
    def flaky(ti=None):
        ti.xcom_push("try", ti.try_number)
        assert ti.try_number == 2

    flaky()
"""
    home.write("d.py", START + flaky)
    home.run("dags", "test", "d")
    assert shelved(home, "flaky") == ["2"]


def test_a_backend_whose_method_would_be_passed_over_is_refused(home):
    use(home, "Bypassing")
    home.write("d.py", START + "    BashOperator(task_id='t', bash_command='echo 1')")
    result = home.run("dags", "test", "d", status=1)
    assert "overrides set()" in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("dialect", "is_on", "seen"), [(2, True, ["{1: range(0, 3)} 7"]), (2, False, []), (3, True, [])]
)
def test_pickles_are_for_dialect_2_with_the_setting_on(home, dialect, is_on, seen):
    home.env |= {"AIRFLOW__CORE__ENABLE_XCOM_PICKLING": str(is_on), "AIRFLOW__ETESIAN__DIALECT": str(dialect)}
    tasks = """
    @task
    def odd(ti=None):
        ti.xcom_push("plain", [7])
        return {1: range(3)}

    command = "echo '{{ ti.xcom_pull('odd') }}' {{ ti.xcom_pull('odd', key='plain')[0] }} > $OUT/seen"
    odd() >> BashOperator(task_id="show", bash_command=command)
"""
    home.write("d.py", START + tasks)
    home.run("dags", "test", "d", status=0 if seen else 1)
    assert home.lines("seen") == seen


def test_an_xcom_cannot_be_set_for_a_task_that_the_run_lacks(home):
    tasks = """
    @task
    def write(run_id=None):
        from airflow.models import XCom

        XCom.set(key="k", value=1, dag_id="d", task_id="absent", run_id=run_id)

    write()
"""
    home.write("d.py", START + tasks)
    result = home.run("dags", "test", "d", status=1)
    assert "has no task 'absent' to have an XCom" in result.stdout + result.stderr
