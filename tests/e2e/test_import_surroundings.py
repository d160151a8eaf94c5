"""What lies around a DAG file reaches native and warm tasks as it would reach a fresh import."""

import pytest
from service_kit import expect_all_succeed, start, write_dag

BOTH_KINDS = """
    step("bash", label=value) >> PythonOperator(task_id="python", python_callable=lambda: note("python", value))
"""


def run_once_more(home, count):
    home.run("dags", "trigger", "job")
    expect_all_succeed(home, "job", count)


@pytest.mark.parametrize(
    "reading",
    [
        "value = open(os.path.join(above, 'stage.py')).read().split()[-1]",
        "import sys; sys.path.append(above); import stage; value = str(stage.VALUE)",
    ],
    ids=["file", "module"],
)
def test_an_edit_is_seen_above_a_folder_that_is_a_link(home, reading):
    (home.out / "checkout/dags").mkdir(parents=True)
    (home.out / "linked").symlink_to(home.out / "checkout/dags")
    stage = home.out / "checkout/stage.py"
    stage.write_text("VALUE = 1")
    write_dag(home, "job", body=f"    above = os.environ['OUT'] + '/linked/..'; {reading}{BOTH_KINDS}")
    start(home, "job")
    run_once_more(home, 1)
    stage.write_text("VALUE = 2")
    run_once_more(home, 2)
    assert home.lines("started") == home.lines("python") == ["1", "2"]


def test_a_task_finds_a_folder_of_the_path_that_was_missing_at_the_import(home):
    body = """
        import importlib.util, sys
        sys.path.append(os.environ["OUT"] + "/libraries")
        try: import speedups
        except ImportError: pass
        for name in "abc":
            PythonOperator(task_id=name, python_callable=lambda: note("found", bool(importlib.util.find_spec("late"))))
    """
    write_dag(home, "job", body=body)
    start(home, "job")
    run_once_more(home, 1)
    (home.out / "libraries").mkdir()
    (home.out / "libraries/late.py").touch()
    run_once_more(home, 2)
    assert home.lines("found") == ["False"] * 3 + ["True"] * 3


SETS_VARIABLES = """
import os
from airflow.plugins_manager import AirflowPlugin

os.environ["STAGE"] = "live"

def shout(text): return text.upper()

class Team(AirflowPlugin):
    name = "team"
    macros = [shout]

    def on_load(*args):
        os.environ["LOADS"] = os.getenv("LOADS", "") + "x"
"""


def test_variables_that_a_plugin_sets_reach_every_task(home):
    plugins = home.path / "plugins"
    plugins.mkdir(exist_ok=True)
    (plugins / "unused.py").write_text("import os; open(os.environ['OUT'] + '/imported', 'a').write('yes')")
    body = """
        step("bash", label="plain$STAGE")
        PythonOperator(task_id="python", python_callable=lambda: note("python", os.getenv("STAGE")))
    """
    write_dag(home, "job", body=body)
    home.run("dags", "list")
    assert home.lines("imported") == []
    home.run("dags", "test", "job", "2024-01-01")
    (plugins / "team.py").write_text(SETS_VARIABLES)
    home.run("dags", "test", "job", "2024-01-02")
    write_dag(home, "macro", body="""step("bash", label="{{ macros.team.shout('a') }}$LOADS")""")
    home.run("dags", "test", "macro")
    assert home.lines("started") == ["plain", "plainlive", "Ax"]
    assert home.lines("python") == ["None", "live"]
