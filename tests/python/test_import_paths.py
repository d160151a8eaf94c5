"""Our `airflow` package, as DAG files and providers meet it. Each test has an interpreter of its own."""

import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def python(tmp_path):
    """Runs code with `tmp_path` as a folder of installed packages, and returns the lines that it printed."""

    def run(code):
        prelude = f"import sys, etesian; sys.path.append({str(tmp_path)!r}); etesian.activate()\n"
        env = {"AIRFLOW_HOME": str(tmp_path / "home")}
        command = [sys.executable, "-c", prelude + textwrap.dedent(code)]
        result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
        assert result.returncode == 0, result.stderr
        return result.stdout.splitlines()

    return run


def install(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))


def test_every_module_imports_and_a_name_is_one_object_everywhere(python):
    code = """
        import importlib, inspect, pkgutil, airflow
        seen = {}
        for found in pkgutil.walk_packages(airflow.__path__, "airflow."):
            if found.name.startswith("airflow.providers.") and ".standard" not in found.name:
                continue
            module = importlib.import_module(found.name)
            for name in getattr(module, "__all__", ()):
                value = getattr(module, name)
                if name == "get_current_context":  # the standard provider's adds a warning
                    value = inspect.unwrap(value)
                assert seen.setdefault(name, value) == value, f"{found.name}.{name}"
        print(len(seen))
    """
    assert int(python(code)[0]) > 150


def test_submodules_and_the_classes_of_1_10_are_attributes(python):
    code = """
        import airflow
        from airflow.operators import BashOperator, ExternalTaskSensor
        print(airflow.__version__, airflow.version.version, airflow.utils.dates.days_ago(2).hour)
        print(BashOperator is airflow.operators.bash_operator.BashOperator, airflow.models.dag.DAG is airflow.DAG)
        print(airflow.macros.ds_add("2024-02-28", 2), airflow.macros.uuid.__name__)
    """
    assert python(code) == ["3.3.2 3.3.2 0", "True True", "2024-03-01 uuid"]


def test_a_standard_trigger_is_stored_under_airflows_path(python):
    code = """
        from datetime import timedelta
        from airflow.providers.standard.triggers import file, temporal
        from airflow.triggers import testing
        from airflow.utils.module_loading import import_string
        for trigger in (
            temporal.TimeDeltaTrigger(timedelta(0)),
            file.FileTrigger("a"),
            file.FileDeleteTrigger("a"),
            file.DirectoryFileDeleteTrigger(directory="a", filename="b"),
            testing.SuccessTrigger(),
            testing.FailureTrigger(),
        ):
            path, arguments = trigger.serialize()
            assert import_string(path)(**arguments).serialize() == (path, arguments)
            print(path.rpartition(".")[0])
    """
    standard = "airflow.providers.standard.triggers"
    assert python(code) == [f"{standard}.temporal", *[f"{standard}.file"] * 3, *["airflow.triggers.testing"] * 2]


def test_a_missing_name_is_missing(python):
    code = """
        import airflow.sdk, importlib.util
        for statement in (
            "import airflow.nothing",
            "from airflow.sdk import Nothing",
            "from airflow.operators import NothingOperator",
            "from airflow.exceptions import Nothing",
            "from airflow.providers.standard.operators import nothing",
            "import airflow.providers.nothing",
        ):
            try:
                exec(statement)
            except ImportError:
                continue
            print(statement)
        print(hasattr(airflow.utils, "nothing"), importlib.util.find_spec("airflow.providers.nothing"))
    """
    assert python(code) == ["False None"]


def test_the_common_imports_load_no_heavy_library_and_ask_the_engine_nothing(python):
    code = """
        from etesian.client import engine
        engine.observers.append(print)
        import airflow.decorators, airflow.models, airflow.sdk
        import airflow.operators.bash, airflow.operators.trigger_dagrun, airflow.sensors.external_task
        print(sorted({"asyncio", "jinja2", "jsonschema", "yaml"} & sys.modules.keys()))
    """
    assert python(code) == ["[]"]


def test_providers_are_upstreams_even_beside_real_airflow(python, tmp_path):
    real = "raise SystemExit('the real Airflow was imported')"
    install(
        tmp_path,
        {
            "airflow/__init__.py": real,
            "airflow/jobs.py": real,
            "airflow/providers/standard/__init__.py": real,
            "airflow/providers/http/__init__.py": "",
            "airflow/providers/http/operators/http.py": "class HttpOperator: pass",
            "airflow/providers/http/hooks/http.py": """
                from airflow.sdk import BaseHook

                class HttpHook(BaseHook):
                    conn_name_attr = "http_conn_id"

                    def __init__(self, http_conn_id, method="POST"):
                        print(http_conn_id, method)

                def info():
                    entry = {"connection-type": "http", "hook-class-name": __name__ + ".HttpHook"}
                    return {"package-name": "http", "connection-types": [entry]}
            """,
            "http-1.dist-info/METADATA": "Name: http\nVersion: 1",
            "http-1.dist-info/entry_points.txt": """\
                [apache_airflow_provider]
                provider_info = airflow.providers.http.hooks.http:info
            """,
        },
    )
    code = """
        import airflow.providers.standard.operators.bash
        from airflow.hooks.http_hook import HttpHook
        from airflow.operators.http_operator import SimpleHttpOperator
        from airflow.sdk import Connection
        hook = Connection("api", conn_type="http").get_hook(hook_params={"method": "GET"})
        print(type(hook) is HttpHook, SimpleHttpOperator.__name__, hasattr(airflow, "jobs"))
    """
    assert python(code) == ["api GET", "True HttpOperator False"]


def test_an_old_path_names_the_package_to_install(python):
    code = """
        for statement in ("from airflow.hooks.hive_hooks import HiveServer2Hook", "from airflow.hooks import S3Hook"):
            try:
                exec(statement)
            except ImportError as error:
                print(str(error).split()[-1])
    """
    assert python(code) == ["apache-airflow-providers-apache-hive", "apache-airflow-providers-amazon"]


def test_what_is_refused_imports_and_fails_on_use(python):
    code = """
        from airflow.exceptions import AirflowException
        from airflow.models import Log
        from airflow.utils.session import create_session, provide_session

        class Mine(Log):
            pass

        @provide_session
        def passes_it_on(value, session=None):
            return value

        @provide_session
        def queries(session=None):
            session.query(Log.dttm)

        print(passes_it_on(1))
        for use in (queries, lambda: Log.query(), lambda: Mine(task_id="a")):
            try:
                use()
            except AirflowException as error:
                print(str(error).partition(":")[0])
    """
    assert python(code) == [
        "1",
        *(f"{it} is not supported" for it in ("Log.dttm", "Log.query", "Mine")),
    ]
