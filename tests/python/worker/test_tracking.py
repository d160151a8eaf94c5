"""What a `load` reports about the inputs of an import, and about its other sources of variation."""

import pytest

TEMPLATED = "with DAG('d'): PythonOperator(task_id='t', python_callable=len, op_args=['{}'], templates_exts=['.json'])"


def load(worker, code):
    worker.write(
        f"import datetime, json, logging, os, pathlib, time, pendulum\nHERE = os.path.dirname(__file__)\n{code}"
    )
    done = worker.do("load").done
    assert done["errors"] == []
    return done


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        ("datetime.datetime.now()", "clock"),
        ("from datetime import datetime as d; d.utcnow()", "clock"),
        ("datetime.datetime.today()", "clock"),
        ("datetime.date.today()", "clock"),
        ("from time import time; time()", "clock"),
        ("time.time_ns()", "clock"),
        ("time.strftime('%F')", "clock"),
        ("time.localtime()", "clock"),
        ("pendulum.now()", "clock"),
        ("pendulum.yesterday('UTC')", "clock"),
        ("pendulum.parse('now')", "clock"),
        ("from airflow.utils.dates import days_ago; days_ago(1)", "clock"),
        ("from airflow.utils import timezone; timezone.utcnow()", "clock"),
        ("import functools; functools.partial(datetime.datetime.now)()", "clock"),
        ("from random import choice; choice('ab')", "random"),
        ("import random; random.seed(1)", "random"),
        ("import random; random.Random()", "random"),
        ("import uuid; uuid.uuid4()", "random"),
        ("import uuid; uuid.uuid1(node=1)", "random"),
        ("import secrets; secrets.token_hex()", "random"),
        ("import socket; socket.socket().close()", "network"),
        ("import sqlite3; sqlite3.connect(':memory:').close()", "network"),
        ("import subprocess; subprocess.run(['true'])", "process"),
        ("os.system('true')", "process"),
        ("import socket; socket.gethostname()", "machine"),
        ("import platform; platform.node()", "machine"),
        ("os.getuid()", "machine"),
        ("os.cpu_count()", "machine"),
        ("[entry.stat().st_size for entry in os.scandir(HERE)]", "folder"),
        ("os.path.getmtime(HERE)", "folder"),
        ("os.stat(HERE)[8]", "folder"),
        ("pathlib.Path(HERE).stat().st_mtime", "folder"),
        ("os.access(HERE, os.W_OK)", "folder"),
        ("os.path.getatime(__file__)", "clock"),
        ("os.chdir(HERE)", "process"),
        ("kept = open(__file__)", "process"),
        ("os.environ['NEW'] = '1'", "environment"),
        ("os.getenv('ETESIAN_ATTEMPT')", "environment"),
        ("os.environ.copy()", "environment"),
        ("from airflow.sdk import get_parsing_context; get_parsing_context()", "environment"),
        ("import threading; t = threading.Thread(); t.start(); t.join()", "thread"),
        ("pathlib.Path(HERE, '../out').write_text('')", "writes"),
        ("logging.FileHandler(HERE + '/../out').close()", "writes"),
        ("os.makedirs(HERE + '/../made', exist_ok=True)", "writes"),
        ("from airflow.models import Variable; Variable.set('a', 'b')", "writes"),
        ("from airflow.models import DagRun; DagRun.find('d')", "history"),
    ],
)
def test_a_source_of_variation_is_seen(worker, code, reason):
    assert reason in load(worker, code)["volatile"]


def test_a_module_of_an_installed_namespace_package_is_an_input(worker):
    worker.write("", "../site-packages/acme/rates.py")
    done = load(worker, "import sys; sys.path.append(HERE + '/../site-packages'); import acme.rates")
    assert str(worker.root / "site-packages/acme/rates.py") in done["inputs"]["paths"]


def test_a_helper_that_reads_the_clock_counts_even_if_it_is_installed(worker):
    worker.write("import datetime\nSTART = datetime.datetime.now()", "../site-packages/team.py")
    assert load(worker, "import sys; sys.path.append(HERE + '/../site-packages'); import team")["volatile"] == ["clock"]


def test_a_plain_file_is_not_volatile(worker):
    worker.write("echo {{ ds }}", "job.sh")
    done = load(
        worker,
        """
import asyncio, csv, decimal, multiprocessing, random, re, subprocess, tempfile, urllib.request, uuid
import dateutil.parser, jinja2, yaml
from airflow.decorators import task
from airflow.models import Param, Variable
from airflow.operators.bash import BashOperator
from airflow.sensors.external_task import ExternalTaskSensor
logging.getLogger(__name__).warning("loading")
print(time.strftime("%F", time.gmtime(0)), random.Random(1).random(), pathlib.Path(__file__).resolve())
Variable.get("absent", default_var="x")
start = pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")
with DAG("d", start_date=start, schedule="@daily", params={"n": Param(1, type="integer")}):
    BashOperator(task_id="b", bash_command="job.sh") >> task(lambda: 1, task_id="t")()
    ExternalTaskSensor(task_id="s", external_dag_id="e")
""",
    )
    assert done["volatile"] == []
    assert [dag["dag_id"] for dag in done["dags"]] == ["d"]
    # Or saving any other file would reload this one.
    assert not {str(worker.dags), str(worker.root)} & set(done["inputs"]["paths"])
    assert not done["inputs"]["working_folder"]


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("import pkg.helper", "pkg/helper.py"),
        ("import pkg.helper", "pkg/__init__.py"),
        ("import importlib; importlib.import_module('pkg.helper')", "pkg/helper.py"),
        ("try: import local_overrides\nexcept ImportError: pass", "local_overrides.py"),
        ("open(HERE + '/pkg/data.json').close()", "pkg/data.json"),
        ("pathlib.Path(HERE, 'pkg/data.json').read_text()", "pkg/data.json"),
        ("os.path.exists(HERE + '/flag')", "flag"),
        ("pathlib.Path(HERE, 'flag').is_file()", "flag"),
        ("os.listdir(HERE)", ""),
        ("list(os.walk(HERE))", "pkg"),
        ("import glob; glob.glob(HERE + '/pkg/*.yaml')", "pkg"),
        ("list(pathlib.Path(HERE).glob('pkg/*.yaml'))", "pkg"),
        ("list(pathlib.Path(HERE).glob('*/*.yaml'))", "pkg"),
        ("list(pathlib.Path(HERE).iterdir())", ""),
        ("os.path.getmtime(HERE + '/pkg/data.json')", "pkg/data.json"),
        ("list(pathlib.Path(HERE).rglob('*.yaml'))", "pkg"),
        (TEMPLATED.format("pkg/data.json"), "pkg/data.json"),
        (TEMPLATED.format("later.json"), "later.json"),
    ],
)
def test_an_input_is_listed_whether_or_not_it_exists(worker, code, path):
    worker.write("", "pkg/helper.py")
    worker.write("{}", "pkg/data.json")
    done = load(worker, code)
    assert str(worker.dags / path) in done["inputs"]["paths"]
    assert done["volatile"] == []


def test_a_pattern_without_a_wildcard_is_an_input(worker):
    worker.write("", "pkg/helper.py")
    paths = load(worker, "list(pathlib.Path(HERE).glob('pkg/flag'))")["inputs"]["paths"]
    # Some versions of Python list the folder, and others look for the file.
    assert {str(worker.dags / "pkg"), str(worker.dags / "pkg/flag")} & set(paths)


@pytest.mark.parametrize("code", ["os.getcwd()", "os.path.abspath('a')", "os.path.exists('a')", "pathlib.Path.cwd()"])
def test_the_working_folder_is_an_input_of_what_asks_for_it(worker, code):
    assert load(worker, code)["inputs"]["working_folder"]


def test_variables_read_from_the_environment_are_listed(worker):
    done = load(worker, "os.getenv('A'); 'B' in os.environ; os.path.expandvars('$C'); os.getenv('ETESIAN_STAGE')")
    assert {"A", "B", "C", "ETESIAN_STAGE"} <= set(done["inputs"]["environment"])
    assert done["volatile"] == []


def test_the_watched_clock_still_works(worker):
    code = """
class Mine(datetime.datetime):
    converter = time.gmtime
assert type(Mine.now(tz=datetime.timezone.utc)) is Mine and Mine(1, 1, 1).converter(0).tm_year == 1970
assert abs(datetime.datetime.now().timestamp() - time.time()) < 60
"""
    assert load(worker, code)["volatile"] == ["clock"]


def test_only_a_plugin_with_an_effect_makes_files_volatile(worker):
    harmless = """
        from airflow.listeners import hookimpl
        from airflow.plugins_manager import AirflowPlugin
        from airflow.secrets import BaseSecretsBackend

        class Vault(BaseSecretsBackend): pass

        class Audit:
            @hookimpl
            def on_starting(self, component): pass

        class Team(AirflowPlugin):
            name, listeners, macros = "team", [Audit()], [len]
    """
    plugin = worker.write(harmless, "../plugins/team.py")
    worker.write("", "../plugins/hooks/mine.py")
    try:
        done = load(worker, "")
        assert (done["volatile"], str(plugin.resolve()) in done["inputs"]["paths"]) == ([], True)
        plugin.write_text("import os; variables = os.environ; variables['STAGE'] = 'live'")
        assert "environment" in load(worker, "")["volatile"]
        plugin.write_text("import os; os.umask(0)")
        assert load(worker, "")["volatile"] == ["unknown: os.umask"]
    finally:
        plugin.unlink()
