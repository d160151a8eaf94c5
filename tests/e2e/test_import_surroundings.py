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
