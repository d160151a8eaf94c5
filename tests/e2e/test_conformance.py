"""The cases of tests/conformance, whose results were recorded from Apache Airflow."""

import json
import shutil
from pathlib import Path

import pytest
from run_cases import CASES, check, find_cases, read_spec

SWITCHES = json.loads((Path(__file__).parents[2] / "python/etesian/dialects.json").read_text())
# A file that reads the clock is imported again for every attempt, and runs no operator natively.
READ_THE_CLOCK = "\nimport time\ntime.time()\n"
PATHS = {"fast": "", "reimported": READ_THE_CLOCK}

# For each switch, a case recorded from Airflow 2, and text in its results that Airflow 3 does not give.
PINS = {
    "airflowignore_syntax": ("airflowignore", "tmp_1.py"),
    "catchup_by_default": ("schedules", "catchup: bool = True"),
    "connection_queries_are_typed": ("zones_and_queries", "'verify': 'false'"),
    "default_args_are_copied_deeply": ("shared_values", "of_dag: str = 'before'"),
    "default_start_date_bounds_tasks": ("small_differences", '"early": "success"'),
    "empty_passwords_are_kept": ("empty_values", "of_json: NoneType"),
    "environment_has_logical_date": ("removed_names", 'EXECUTION_DATE=2024-03-05T06:30:00+00:00", "AIRFLOW_CTX_TASK'),
    "exit_zero_is_success": ("exits_and_callbacks", '"exit_zero": "success"'),
    "failed_triggers_are_retried": ("small_differences", "failed_on_try: int = 2"),
    "first_run_of_new_task_ignores_past": ("new_task", "new task ran"),
    "naive_start_date_takes_zone_of_defaults": ("zones_and_queries", "Asia/Tokyo"),
    "one_task_speaks_for_its_group": ("group_sensor", '"one_of_group": "skipped"'),
    "previous_run_follows_the_schedule": ("shared_values", 'found: bool = False", "found: bool = False'),
    "removed_names_in_templates": ("removed_names", "yesterday_ds = 2024-03-04"),
    "result_is_pushed_before_post_execute": ("running", "pulled: str = 'result'"),
    "run_ids_use_logical_date": ("removed_names", "run_id = manual__2024-03-05T06:30:00+00:00"),
    "omitted_schedule_is_daily": ("schedules", "data_interval_start: str = '2024-03-04T06:30:00+00:00'"),
    "deltas_have_intervals": ("schedules", "data_interval_start: str = '2024-03-04T06:30:00+00:00'"),
    "crons_have_intervals": ("schedules", "data_interval_start: str = '2024-03-04T03:00:00+00:00'"),
    "scripts_are_in_the_working_folder": ("bash_script", "it is one of them"),
    "skipping_ends_the_task": ("branch_xcoms", "returned: str = 'left'"),
    "states_print_their_class": ("printed_dates", "dag_run.run_type = manual"),
    "task_params_include_the_conf": ("running", "has_extra: bool = True"),
    "test_runs_count_as_manual": ("latest_only", '"after": "skipped"'),
    "var_get_without_default_raises": ("running", '"no_default": "failed"'),
    "variable_that_is_not_json_is_missing": ("empty_values", '"empty_as_json": "failed"'),
    "xcoms_are_stored_as_bytes": ("xcom_writes", "serialized: bytes"),
    "xcom_pull_searches_all_tasks": ("xcom_pull", "no_arguments: str = 'two'"),
}
# `dags test` makes one manual run, and in Airflow always with a logical date.
SERVICE_ONLY = {"asset_runs_get_a_logical_date", "manual_runs_get_a_logical_date", "max_active_tasks_spans_runs"}
SERVICE_ONLY |= {"backfills_run_retired_tasks", "failed_runs_are_counted_by_date"}
# Airflow enforces a deferral's timeouts only in its scheduler.
SERVICE_ONLY.add("execution_timeout_spans_deferrals")


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("case", find_cases(), ids=lambda case: case.name)
def test_case_ends_as_in_airflow(home, case, path):
    assert check(case, str(home.cli), home.path, epilogue=PATHS[path]) == ""


@pytest.mark.parametrize(("path", "parent"), [("fast", "etesian"), ("reimported", "python")])
def test_reading_the_clock_really_leaves_the_native_path(home, path, parent):
    source = """
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("parent", schedule=None):
    BashOperator(task_id="tell", bash_command="readlink /proc/$PPID/exe > $OUT/parent; true")
"""
    home.write("parent.py", source + PATHS[path])
    home.run("dags", "test", "parent")
    assert Path(home.lines("parent")[0]).name.startswith(parent)


@pytest.mark.parametrize("name", ["dialect2_old_spellings", "dialect2_removed_names"])
def test_a_file_with_removed_names_needs_no_dialect_setting(home, tmp_path, name):
    case = shutil.copytree(CASES / name, tmp_path / name)
    spec = read_spec(case)
    del spec["inputs"]["dialect"]
    (case / "expected.json").write_text(json.dumps(spec))
    assert check(case, str(home.cli), home.path) == ""


def test_a_wrong_result_is_reported(home, tmp_path):
    case = shutil.copytree(CASES / "flow_branch_join", tmp_path / "flow_branch_join")
    recorded = case / "expected.json"
    recorded.write_text(recorded.read_text().replace('"skipped"', '"failed"', 1))
    assert 'expected "failed", got "skipped"' in check(case, str(home.cli), home.path)


@pytest.mark.parametrize("switch", sorted(SWITCHES.keys() - SERVICE_ONLY))
def test_recorded_cases_pin_the_dialect_switch(switch):
    name, text = PINS[switch]
    assert text in json.dumps(read_spec(CASES / f"dialect2_{name}")["results"])
    assert text not in json.dumps(read_spec(CASES / f"more_{name}"))
