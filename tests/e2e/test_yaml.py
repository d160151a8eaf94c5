"""YAML DAGs: what they mean, and that the engine and Python build the same ones."""

import shutil
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest
from yaml_kit import documents, edges, faults, take_python_away

import yaml

pytestmark = pytest.mark.sqlite_only

EXAMPLES = Path(__file__).resolve().parents[2] / "examples/yaml"

EVERY_NATIVE_KEY = """
    default:
      max_active_runs: 3
      default_args: {owner: team, retry: 1, retry_delay: 2 minutes, env: {STAGE: test}, poke_interval: 5}
    settings:
      schedule: "@daily"
      start_date: 2024-03-31 02:30:00
      end_date: "2030/01/02"
      timezone: Europe/Berlin
      description: 説明
      dag_display_name: Settings
      doc_md: "# Notes"
      tags: [b, a, 2024]
      catchup: yes
      concurrency: 4
      max_consecutive_failed_dag_runs: 2
      dagrun_timeout: {__type__: datetime.timedelta, hours: 1.5}
      is_paused_upon_creation: off
      wait_for_previous_run: true
      params: {n: 1, ratio: 1.0e+20, big: 123456789012345678901234567890, nested: {名: [null, .inf]}}
      default_args: {params: {extra: 1}, end_date: 2029-01-01, catchup: false}
      tasks:
        all:
          operator: airflow.providers.standard.operators.bash.BashOperator
          bash_command: {__join__: [echo, " ", 0x10, " ", on, " ", 1.50]}
          env: {CODE: 010}
          append_env: 1
          cwd: /tmp
          skip_on_exit_code: [3, 2]
          owner: me
          email: [a@example.com]
          email_on_failure: no
          email_on_retry: no
          retries: "2"
          retry_exponential_backoff: true
          max_retry_delay: 1:00:00
          execution_timeout_secs: 30
          start_date: 2025-01-01T00:00:00+09:00
          depends_on_past: true
          ignore_first_depends_on_past: true
          wait_for_past_depends_before_skipping: true
          pool: small
          pool_slots: 2
          queue: night
          priority_weight: -3
          weight_rule: absolute
          max_active_tis_per_dag: 1
          max_active_tis_per_dagrun: 1
          do_xcom_push: false
          trigger_rule: all_done
          params: {own: 1, n: 2}
          doc_md: text
        script: {operator: bash, bash_command: run.sh, skip_on_exit_code: null, env: null, execution_timeout: null}
    waits:
      schedule: {__type__: datetime.timedelta, minutes: 30}
      default_args: {start_date: {__type__: datetime.datetime, year: 2024, month: 2, day: 3}, timezone: Asia/Seoul}
      in_order:
        - {task_id: latest, operator: latest_only, start_date: 2020-01-01, wait_for_downstream: true}
        - - {task_id: file, operator: file_sensor, filepath: "/in/{{ ds }}", mode: reschedule, timeout: 1 hour}
          - {task_id: at, operator: date_time_sensor, target_time: 2024-01-01 05:00:00, deferrable: true}
          - {task_id: after, operator: time_delta_sensor, delta: {__type__: datetime.timedelta, days: 1}}
          - task_id: other
            operator: external_task_sensor
            external_dag_id: settings
            external_task_id: all
            execution_delta: 1 days
            failed_states: [failed, upstream_failed]
            soft_fail: true
        - {task_id: start, operator: trigger_dag, trigger_dag_id: groups, conf: {day: "{{ ds }}"}, logical_date: null}
        - {task_id: wait, operator: trigger_dag, trigger_dag_id: x, wait_for_completion: on, logical_date: 2024-01-01}
    groups:
      schedule: "@once"
      task_groups:
        - {group_name: inner, parent_group_name: outer, default_args: {retries: 2, colour: red}}
        - {group_name: outer, dependencies: [first], tooltip: tip, default_args: {retries: 1, pool: wide}}
        - {group_name: bare, prefix_group_id: false, group_display_name: Bare, dependencies: [outer]}
      tasks:
        - {task_id: first, operator: airflow.operators.empty.EmptyOperator}
        - {task_id: a, operator: airflow.operators.empty.EmptyOperator, task_group_name: outer}
        - {task_id: b, operator: airflow.operators.empty.EmptyOperator, task_group_name: inner, dependencies: a}
        - {task_id: c, operator: airflow.operators.empty.EmptyOperator, task_group_name: bare}
    old_key:
      schedule_interval: 0 1 * * *
      default_args: {start_date: 2024-01-05, depends_on_past: true}
      tasks:
        a: {operator: airflow.providers.standard.operators.empty.EmptyOperator, start_date: 2024-01-01}
        b: {operator: trigger_dag, trigger_dag_id: x, logical_date: null}
    old_path:
      start_date: 2024-01-01
      tasks: {a: {operator: airflow.operators.dummy_operator.DummyOperator}}
    old_template:
      schedule: None
      tasks: {a: {operator: bash, bash_command: "echo {{ macros.ds_add(prev_ds, 1) }} {{ conf }}"}}
    new_template:
      tasks: {a: {operator: bash, bash_command: "echo conf {{ dag_run.conf['execution_date'] }}"}}
"""


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {
            "AIRFLOW__ETESIAN__DIALECT": "2",
            "AIRFLOW__CORE__DEFAULT_TIMEZONE": "Asia/Tokyo",
            "AIRFLOW__CORE__DEFAULT_TASK_RETRIES": "4",
            "AIRFLOW__CORE__DEFAULT_TASK_EXECUTION_TIMEOUT": "50",
            "AIRFLOW__SCHEDULER__CATCHUP_BY_DEFAULT": "false",
            "AIRFLOW__OPERATORS__DEFAULT_DEFERRABLE": "true",
            "AIRFLOW__OPERATORS__DEFAULT_QUEUE": "day",
        },
    ],
)
def test_the_engine_and_python_build_the_same_documents(home, settings):
    def built():
        found = documents(home)
        for task in (task for document in found.values() for task in document["tasks"]):
            # Python spells out for `check` what it reads from `native` otherwise.
            task.pop("facts", None)
        for document in found.values():
            document["facts"] = document["facts"].get("unused_default_args")
        return found, faults(home), faults(home, "warnings")

    home.env |= settings
    home.write("run.sh", "echo {{ ds }}\n")
    home.write("all.yml", EVERY_NATIVE_KEY)
    policies = home.write("airflow_local_settings.py", "def dag_policy(dag): dag.tags.add('by Python')")
    by_python, errors, warnings = built()
    assert (len(by_python), errors) == (7, [])
    for document in by_python.values():
        document["tags"].remove("by Python")
    policies.unlink()
    take_python_away(home)
    by_engine, *rest = built()
    assert rest == [[], warnings]
    for dag_id, document in by_python.items():
        assert by_engine[dag_id]["tasks"] == document["tasks"]
        assert by_engine[dag_id] == document

    assert edges(by_python["groups"]) == {
        "first": [],
        "outer.a": ["first"],
        "outer.inner.b": ["outer.a"],
        "c": ["outer.inner.b"],
    }
    assert edges(by_python["waits"])["start"] == ["after", "at", "file", "other"]
    inferred = {dag_id: by_python[dag_id]["inferred_dialect"] for dag_id in by_python if dag_id[:3] in ("old", "new")}
    assert inferred == {"old_key": 2, "old_path": 2, "old_template": 2, "new_template": None}
    assert by_python["settings"]["tasks"][0]["native"]["command"] == "echo 16 True 1.5"
    assert {"key": "retry", "near": "retries"} in by_engine["waits"]["facts"]
    assert {"key": "colour", "near": None, "group": "outer.inner"} in by_engine["groups"]["facts"]


def test_scalars_mean_what_they_do_to_pyyaml(home):
    values = """yes No oN ON y ~ null 010 08 0o10 0x1F -0b101 +12 1_000 1:30 1:60 01:30 -1:02:03.5 1e3 1.e+3 1.0e3 .5
    -.5 -.inf 99999999999999999999999 0xFFFFFFFFFFFFFFFFFF 2024-01-02 2024-1-2 2024-1-2t3:04:05.6Z '1' 1.2.3"""
    values = values.split()
    values += ["2024-01-02 03:04:05.1234567 -5", "!!str 1", "!!float 1", "!!set {a}", "!!binary aGk=", "{1: 2}"]
    values += ["{<<: [&a {x: 1, y: 1}, {y: 2, z: 2}], x: 3}", "*a", '"\\x80\\u00e9"', "!!python/tuple [1]"]
    listed = f"[{', '.join(values)}]"
    home.write("steps.py", "import os\ndef keep(values): open(os.environ['OUT'] + '/got', 'w').write(repr(values))")
    home.write(
        "a.yml", f"a: {{tasks: {{t: {{decorator: airflow.sdk.task, python_callable: steps.keep, values: {listed}}}}}}}"
    )
    home.run("dags", "test", "a")
    assert home.lines("got") == [repr(yaml.full_load(listed))]


def test_the_service_runs_and_reloads_with_no_python(home):
    take_python_away(home)
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "false"
    text = """
        a:
          schedule: "@once"
          start_date: 2 days
          in_order:
            - {task_id: give, operator: bash, bash_command: echo 10}
            - {task_id: start, operator: trigger_dag, trigger_dag_id: b, wait_for_completion: true}
            - {task_id: show, operator: bash, bash_command: "echo {{ ds }} {{ ti.xcom_pull('give') }} >> $OUT/log"}
        b:
          tasks: {t: {operator: bash, bash_command: "echo {{ params.word }} >> $OUT/log"}}
        c:
          tasks: {t: {operator: python, python_callable: os.getcwd}}
    """
    home.write("defaults.yml", "params: {word: first}")
    home.write("dags.yml", text)
    home.start()
    (run,) = home.finished_runs("a")
    began = datetime.fromisoformat(run["logical_date"])
    assert timedelta(days=2) <= datetime.now(timezone.utc) - began < timedelta(days=3, minutes=5)
    assert home.lines("log") == ["first", f"{began.date()} 10"]
    assert faults(home)[0].startswith("dags.yml:11: DAG 'c' needs Python for etesian.operators.python.PythonOperator")

    home.write("defaults.yml", "params: {word: second}")
    home.until(lambda: "second" in documents(home)["b"]["params"])
    home.run("dags", "trigger", "b")
    home.finished_runs("b", 2)
    assert home.lines("log")[-1] == "second"


def test_a_dag_beats_its_defaults_however_they_spell_a_key(home):
    home.write(
        "dags.yml",
        """
        default:
          schedule_interval: "@daily"
          concurrency: 16
          default_args: {start_date: 2024-01-01, retries: 3, retry_delay_sec: 10}
        own:
          schedule: null
          max_active_tasks: 1
          default_args: {retry_delay: 3600}
          tasks: {t: {operator: empty}}
        commented_out:
          default_args:
          catchp: &anchor true
          tasks: {t: {operator: empty}}
        """,
    )
    found = documents(home)
    own, [inheriting] = found["own"], found["commented_out"]["tasks"]
    assert (own["schedule"]["kind"], own["max_active_tasks"], own["tasks"][0]["retry_delay"]) == ("none", 1, 3600)
    assert (inheriting["retries"], inheriting["retry_delay"]) == (3, 10)
    assert any("no key 'catchp'" in warning for warning in faults(home, "warnings"))


@pytest.mark.parametrize("operator", ["bash.BashOperator", "bash.BashOperator, on_failure_callback: os.getcwd"])
@pytest.mark.parametrize("dialect", ["2", "3", "auto"])
def test_a_null_schedule_that_dag_factory_may_run_daily_is_not_taken_for_none(home, dialect, operator):
    home.env["AIRFLOW__ETESIAN__DIALECT"] = dialect
    rest = f"start_date: 2024-01-01, tasks: {{t: {{bash_command: date, operator: airflow.operators.{operator}}}}}"
    schedules = {"unclear": "schedule: null", "clear": "schedule: none", "old": "schedule_interval: null"}
    home.write("dags.yml", "\n".join(f"{name}: {{{schedule}, {rest}}}" for name, schedule in schedules.items()))
    found = documents(home)
    assert {each["schedule"]["kind"] for each in found.values()} == {"none"}
    assert schedules.keys() - found.keys() == ({"unclear"} if dialect == "2" else set())
    assert [fault[:46] for fault in faults(home)] == ["dags.yml:1: DAG 'unclear' has `schedule: null`"] * (
        dialect == "2"
    )
    held = [name for name, each in found.items() if "`schedule: null` daily" in str(each.get("schedule_hold"))]
    assert held == ["unclear"] * (dialect == "auto")


def test_defaults_merge_in_dag_factorys_order(home):
    home.env["TEAM"] = "billing"
    home.write("defaults.yml", "{tags: [top], description: top, default_args: {owner: top, retries: 1, pool: top}}")
    home.write(
        "team/defaults.yaml", "{tags: [$TEAM], max_active_runs: 2, default_args: {owner: '${TEAM}', retries: 2}}"
    )
    home.write(
        "team/dags.yml",
        """
        x-shared: &bash {operator: bash}
        default:
          max_active_runs: 9
          params: {a: 1, b: 1}
          default_args: {retries: 3}
          tasks:
            - {<<: *bash, task_id: extract, bash_command: echo $UNSET}
            - {<<: *bash, task_id: load, dependencies: [extract]}
        changed:
          params: {b: 2}
          tasks: [{task_id: load, bash_command: load it}]
        replaced:
          tags: [own]
          default_args: {retries: 4}
          tasks: [{task_id: only, operator: empty}]
        """,
    )
    found = documents(home)
    changed, replaced = found.pop("changed"), found.pop("replaced")
    assert not found
    assert (changed["tags"], changed["description"], changed["max_active_runs"]) == (["billing", "top"], "top", 2)
    assert changed["params"] == '{"b": 2, "a": 1}'
    load, extract = changed["tasks"]
    assert (load["owner"], load["retries"], load["pool"], load["upstream"]) == ("billing", 3, "top", ["extract"])
    assert extract["native"]["command"] == "echo $UNSET"
    assert (replaced["tags"], list(edges(replaced)), replaced["tasks"][0]["retries"]) == (["own"], ["only"], 4)
    (warning,) = faults(home, "warnings")
    assert warning.startswith("team/dags.yml:3: max_active_runs in `default` gives way to that in team/defaults.yaml:1")

    home.env["TEAM"] = "sales"
    assert {row["dag_id"]: row["owners"] for row in home.rows("dags", "list")}["changed"] == ["sales"]


STEPS = """
    import os
    from airflow.sdk import BaseOperator

    def note(*words):
        with open(os.environ["OUT"] + "/log", "a") as log:
            print(*words, file=log)

    def numbers(): return [1, 2]
    def pairs(): return [[3], [4]]
    def split(): return {"left": 5, "right": 6}
    def times(n, by): return n * by
    def total(values, start_date): note("total", sum(values), repr(start_date))
    def one(n): note("one", n)
    def called(context, word="plain"): note("callback", word)
    def shout(text): return text.upper()

    class Greet(BaseOperator):
        template_fields = ("name",)

        def __init__(self, name, wait, **kwargs):
            super().__init__(**kwargs)
            self.name, self.wait = name, wait

        def execute(self, context): note("greet", self.name, self.wait, self.execution_timeout)
"""


def test_python_builds_callables_decorators_mapping_callbacks_and_objects(home):
    home.env["AIRFLOW_VAR_WHO"] = "{{ tools.shout('you') }}"
    home.write("steps.py", STEPS)
    home.write("elsewhere/more.py", "from steps import called")
    home.write(
        "a.yml",
        """
        a:
          user_defined_macros: {tools: {shout: steps.shout}}
          on_success_callback: {callback: steps.called, word: dag}
          task_groups: {g: {default_args: {on_success_callback: [steps.called]}}}
          tasks:
            total: {decorator: airflow.sdk.task, python_callable: steps.total, values: +times, start_date: "2024-01-01"}
            times:
              decorator: airflow.decorators.task
              python_callable: steps.times
              partial: {by: "+split['left']"}
              expand: {n: +numbers}
            numbers: {decorator: airflow.sdk.task.python, python_callable: steps.numbers, task_group_name: g}
            split: {decorator: airflow.sdk.task, python_callable: steps.split, multiple_outputs: true}
            pairs: {operator: python, python_callable_name: pairs, python_callable_file: steps.py}
            one: {operator: python, python_callable: !!python/name:steps.one , expand: {op_args: pairs.output}}
            greet:
              operator: steps.Greet
              name: nobody
              wait: {__type__: datetime.timedelta, __args__: [1]}
              execution_timeout: 2 minutes
              variables_as_arguments: [{variable: who, attribute: name}, {variable: unset, attribute: wait}]
              on_success_callback_name: called
              on_success_callback_file: elsewhere/more.py
        """,
    )
    home.run("dags", "test", "a")
    assert sorted(home.lines("log")) == [
        "callback dag",
        "callback plain",
        "callback plain",
        "greet YOU 1 day, 0:00:00 0:02:00",
        "one 3",
        "one 4",
        "total 15 '2024-01-01'",
    ]
    document = documents(home)["a"]
    assert edges(document)["times"] == ["g.numbers", "split"]
    assert {task["task_id"]: task["line"] for task in document["tasks"]}["greet"] == 16
    assert (document["file"], document["line"]) == (str(home.dags / "a.yml"), 1)


def test_assets_are_named_in_each_of_dag_factorys_ways(home):
    def shape(condition):
        return condition.get("uri") or {word: list(map(shape, parts)) for word, parts in condition.items()}

    home.write("names.yml", "datasets: [{name: a, uri: 's3://b/a'}, {name: b, uri: 's3://b/b'}]")
    home.write(
        "a.yml",
        """
        default: {tasks: {t: {operator: empty, outlets: {file: names.yml, datasets: [b]}, inlets: [s3://b/in]}}}
        listed: {schedule: [s3://b/a, {__type__: airflow.sdk.Asset, uri: s3://b/b}]}
        named: {schedule: {file: names.yml, datasets: [a, b]}}
        text: {schedule: {datasets: "x | s3://b/y-1 & (z | w)"}}
        objects: {schedule: {__or__: [{__type__: airflow.sdk.Asset, name: x}, {__type__: airflow.sdk.Asset, name: y}]}}
        timed:
          schedule:
            datasets: {__or__: [{__and__: [x, y]}, z]}
            timetable: {__type__: airflow.timetables.trigger.CronTriggerTimetable, cron: 0 1 * * *, timezone: UTC}
        """,
    )
    found = documents(home)
    assert {dag_id: shape(document["triggered_by"]) for dag_id, document in found.items()} == {
        "listed": {"all": ["s3://b/a", "s3://b/b"]},
        "named": {"all": ["s3://b/a", "s3://b/b"]},
        "text": {"any": ["x", {"all": ["s3://b/y-1", {"any": ["z", "w"]}]}]},
        "objects": {"any": ["x", "y"]},
        "timed": {"any": [{"all": ["x", "y"]}, "z"]},
    }
    assert found["timed"]["schedule"]["expressions"] == ["0 1 * * *"]
    task = found["text"]["tasks"][0]
    assert [shape(task[kind][0]) for kind in ("inlets", "outlets")] == ["s3://b/in", "s3://b/b"]


def test_check_gives_its_findings_at_the_yaml_files_lines(home):
    take_python_away(home)
    home.write(
        "a.yml",
        """
        # Sales
        a:
          schedule: "@daily"
          default_args: {retry: 1, start_date: 2 days}
          tasks:
            t: {operator: bash, bash_command: "echo {{ ti.xcom_pull(task_ids='nobody') }}"}
        """,
    )
    found = home.run("check", status=None).stdout
    assert all(words in found for words in ("a.yml:2", "retries", "start_date", "a.yml:6", "nobody")), found


def test_the_examples_give_their_results(home):
    shutil.copytree(EXAMPLES, home.dags / "yaml")
    assert "final value is 110" in home.run("dags", "test", "yaml_pipeline").stdout
    assert "doubled value is 20" in home.run("dags", "test", "yaml_doubling").stdout
    take_python_away(home)
    assert "doubled value is 20" in home.run("dags", "test", "yaml_doubling").stdout
    assert "extracting 2024-03-05" in home.run("dags", "test", "yaml_sales", "2024-03-05").stdout
    assert edges(documents(home)["yaml_sales"])["publish"] == ["by_product", "by_region"]


def test_a_timetable_is_named_as_in_dag_factory_0(home):
    home.write(
        "fridays.yml",
        """
        fridays:
          default_args: {start_date: '2024-01-01'}
          catchup: true
          timetable:
            callable: airflow.timetables.trigger.CronTriggerTimetable
            params: {cron: "0 18 * * 5", timezone: UTC}
          tasks:
            t: {operator: airflow.operators.bash.BashOperator, bash_command: 'true'}
        """,
    )
    next_run = home.run("dags", "next-execution", "fridays", env={"AIRFLOW__ETESIAN__DIALECT": "2"})
    assert "2024-01-05T18:00" in next_run.stdout
