"""Running tasks through the real command line: context, XComs, retries, timeouts, callbacks and logs."""

import json
import textwrap

import pytest

DATE = "2024-03-05T06:30:00+00:00"
HEADER = """\
import datetime, os, time
from airflow import DAG
from airflow.models import Variable
from airflow.operators.bash import BashOperator
from airflow.operators.python import PythonOperator

def note(name, *values):
    with open(os.path.join(os.environ["OUT"], name), "a") as out:
        print(*values, file=out)

def python(function, **arguments):
    return PythonOperator(task_id=function.__name__, python_callable=function, **arguments)
"""


def write(home, text):
    home.write("d.py", HEADER + textwrap.dedent(text))


def run(home, *args, date=DATE, status=0):
    result = home.run("dags", "test", "d", date, *args, status=status)
    return result.stdout + result.stderr


def logs(home):
    return "".join(path.read_text(errors="replace") for path in (home.path / "logs").rglob("*.log"))


def test_context_templates_and_xcoms_pass_between_python_and_bash(home):
    home.run("variables", "set", "limits", '{"rows": 5}')
    home.write("query.sh", "echo {% include 'part.txt' %} {{ ti.xcom_pull('first')[1] }} {{ twice(params.n) }}")
    home.write("part.txt", "{{ ds_nodash }}-{{ var.json.limits.rows }}")
    write(
        home,
        """
        def first(logical_date):
            return (logical_date, 2**70)
        def last(ti, dag_run):
            note("last", ti.xcom_pull("first")[0].add(days=1).date(), ti.xcom_pull("bash"), dag_run.conf)
            note("last", sorted((each.task_id, str(each.state)) for each in dag_run.get_task_instances()))
        with DAG("d", params={"n": 1}, user_defined_macros={"twice": lambda n: n * 2}):
            python(first) >> BashOperator(task_id="bash", bash_command="query.sh") >> python(last)
        """,
    )
    run(home, "--conf", json.dumps({"n": 21}))
    assert home.lines("last") == [
        f"2024-03-06 20240305-5 {2**70} 42 {{'n': 21}}",
        "[('bash', 'success'), ('first', 'success'), ('last', 'running')]",
    ]


def test_tasks_run_in_parallel(home):
    write(
        home,
        """
        def meet(me, other):
            note(me)
            while not os.path.exists(os.path.join(os.environ["OUT"], other)):
                time.sleep(0.01)
        with DAG("d", default_args={"execution_timeout": datetime.timedelta(seconds=20)}):
            for pair in ("ab", "ba"):
                PythonOperator(task_id=pair, python_callable=meet, op_args=list(pair))
        """,
    )
    run(home)


def test_a_run_sees_the_last_run_that_succeeded(home):
    write(
        home,
        """
        def look(ds, prev_data_interval_start_success):
            note("seen", prev_data_interval_start_success and prev_data_interval_start_success.day)
            assert ds != "2024-03-02"
        with DAG("d", schedule="@daily", start_date=datetime.datetime(2024, 1, 1)):
            python(look)
        """,
    )
    for day in (1, 2, 3):
        run(home, date=f"2024-03-0{day}", status=int(day == 2))
    assert home.lines("seen") == ["None", "1", "1"]


def test_a_retry_has_its_own_log_and_none_of_the_last_tries_xcoms(home):
    write(
        home,
        """
        def flaky(ti):
            print("this is try", ti.try_number)
            note("tries", ti.try_number, ti.xcom_pull("flaky", key="k"))
            ti.xcom_push("k", "left over")
            assert ti.try_number == 2
        with DAG("d"):
            python(flaky, retries=1, retry_delay=datetime.timedelta(0))
        """,
    )
    run(home)
    assert home.lines("tries") == ["1 None", "2 None"]
    first = home.run("tasks", "logs", "d", "flaky", "--try-number", 1).stdout
    assert "this is try 1" in first
    assert "AssertionError" in first
    assert "this is try 2" not in first


@pytest.mark.parametrize(
    "waiting", ["time.sleep(600)", "signal.pthread_sigmask(signal.SIG_BLOCK, [14, 15]); time.sleep(600)"]
)
def test_a_timeout_ends_the_whole_process_tree(home, waiting):
    write(
        home,
        f"""
        import signal, subprocess
        def stuck():
            subprocess.Popen(["sleep", "600"])
            subprocess.run(["bash", "-c", "setsid sleep 600 &"])
            note("started")
            {waiting}
        with DAG("d"):
            python(stuck, execution_timeout=datetime.timedelta(seconds=1))
        """,
    )
    home.env["AIRFLOW__CORE__KILLED_TASK_CLEANUP_TIME"] = "1"
    assert "timeout" in run(home, status=1)
    assert home.lines("started") == [""]
    home.until(lambda: not home.processes(), timeout=5)


def test_callbacks_see_the_exception_and_follow_even_a_crash(home):
    write(
        home,
        """
        def tell(context):
            note(context["ti"].task_id, context["ti"].state.value, type(context["exception"]).__name__)
        def raises():
            raise KeyError("lost")
        def crashes():
            os.kill(os.getpid(), 9)
        arguments = {"on_failure_callback": tell, "on_retry_callback": tell, "retries": 1, "retry_delay": 0}
        with DAG("d", default_args=arguments, on_failure_callback=lambda context: note("dag", context["reason"])):
            python(raises), python(crashes), BashOperator(task_id="bash", bash_command="exit 3")
        """,
    )
    run(home, status=1)
    assert home.lines("raises") == ["up_for_retry KeyError", "failed KeyError"]
    assert home.lines("crashes") == home.lines("bash") == ["up_for_retry AirflowException", "failed AirflowException"]
    assert home.lines("dag") == ["task_failure"]


def test_skip_if_skips_only_once_the_data_is_there(home):
    write(
        home,
        """
        def load():
            note("loaded")
        with DAG("d"):
            BashOperator(task_id="fetch", bash_command="echo x >> $OUT/{{ ds }}", skip_if="test -s $OUT/{{ ds }}")
            python(load, skip_if=lambda: os.path.exists(os.environ["OUT"] + "/loaded"))
        """,
    )
    run(home)
    assert home.states("d") == {"fetch": "success", "load": "success"}
    run(home)
    assert home.states("d") == {"fetch": "skipped", "load": "skipped"}
    assert home.lines("2024-03-05") == ["x"]


def test_skip_if_has_the_env_and_cwd_of_a_bash_task(home):
    write(
        home,
        """
        with DAG("d"):
            BashOperator(task_id="env", bash_command="true", env={"FILE": "/absent/{{ ds }}"}, skip_if="test -e $FILE")
            BashOperator(task_id="cwd", bash_command="true", cwd="/usr", skip_if="test $PWD = /usr")
        """,
    )
    run(home)
    assert home.states("d") == {"env": "success", "cwd": "skipped"}


@pytest.mark.parametrize(("value", "distinct"), [("time.time_ns()", 3), ("__import__('uuid').uuid4()", 3), ("1", 1)])
def test_a_file_whose_import_can_vary_is_imported_for_each_task(home, value, distinct):
    write(
        home,
        f"""
        VALUE = {value}
        def show():
            note("values", VALUE)
        with DAG("d"):
            bash = [BashOperator(task_id=name, bash_command=f"echo {{VALUE}} >> $OUT/values") for name in "ab"]
            bash[0] >> python(show) >> bash[1]
        """,
    )
    run(home)
    assert len(home.lines("values")) == 3
    assert len(set(home.lines("values"))) == distinct


def test_an_input_that_a_task_changes_is_seen_by_the_next_task(home):
    home.write("helper.py", "WORD = 'old'")
    write(
        home,
        """
        import helper
        SEEN = f"{Variable.get('word', 'old')} {helper.WORD}"
        def change_variable():
            note("seen", SEEN)
            Variable.set("word", "new")
        def change_helper():
            note("seen", SEEN)
            with open(helper.__file__, "w") as file:
                file.write("WORD = 'new'")
        with DAG("d"):
            last = BashOperator(task_id="bash", bash_command=f"echo {SEEN} >> $OUT/seen")
            python(change_variable) >> python(change_helper) >> last
        """,
    )
    run(home)
    assert home.lines("seen") == ["old old", "new old", "new new"]


def test_updating_a_variable_keeps_its_description(home):
    home.run("variables", "set", "word", "old", "--description", "Agreed with sales")
    write(
        home,
        """
        def update():
            Variable.update("word", "new")
        with DAG("d"):
            python(update)
        """,
    )
    run(home)
    home.run("variables", "export", str(home.out / "variables.json"))
    exported = json.loads((home.out / "variables.json").read_text())
    assert exported == {"word": {"value": "new", "description": "Agreed with sales"}}


def test_scenario_12_a_secret_is_never_shown(home):
    home.run("connections", "add", "db", "--conn-uri", "postgres://me:hunter2-xyz@db.invalid/sales")
    home.run("connections", "add", "open", "--conn-type", "http", "--conn-password", "")
    home.run("variables", "set", "api_token", "t0ken-value")
    write(
        home,
        """
        from airflow.hooks.base import BaseHook
        AT_IMPORT = Variable.get("api_token")
        def leaks():
            password = BaseHook.get_connection("db").password
            os.system(f"echo subprocess {password}")
            raise ValueError(f"bad login {password}")
        def imported():
            print("python", AT_IMPORT)
        with DAG("d"):
            command = "echo visible {{ conn.db.password }} {{ conn.open.password }}"
            t1 = BashOperator(task_id="t1", bash_command=command + "; false")
            t1 >> BashOperator(task_id="t2", bash_command=command)
            python(leaks), python(imported), BashOperator(task_id="baked", bash_command=f"echo bash {AT_IMPORT}")
        """,
    )
    shown = run(home, status=1) + logs(home)
    for task in ("t1", "t2", "baked"):
        shown += home.run("tasks", "render", "d", task, DATE).stdout
    shown += home.run("tasks", "test", "d", "leaks", DATE, status=1).stdout
    assert "hunter2-xyz" not in shown
    assert "t0ken-value" not in shown
    for masked in ("visible ***", "subprocess ***", "bad login ***", "python ***", "bash ***"):
        assert masked in logs(home)


def test_scenario_14_a_large_xcom_arrives_whole_and_a_huge_one_fails_by_name(home):
    write(
        home,
        """
        def large():
            return "x" * 30_000_000
        def huge():
            return "x" * 300_000_000
        def read(ti):
            note("length", len(ti.xcom_pull("large")))
        with DAG("d", default_args={"show_return_value_in_logs": False}):
            python(large) >> python(read)
            python(huge)
        """,
    )
    assert "the size limit is 64 MiB" in run(home, status=1)
    assert home.states("d") == {"large": "success", "read": "success", "huge": "failed"}
    assert home.lines("length") == ["30000000"]


def test_a_task_that_breaks_the_protocol_fails_alone(home):
    write(
        home,
        """
        from etesian.client import engine

        def send(message):
            engine.notify(message)
            time.sleep(600)
        MESSAGES = [{"op": 1}, {"op": "request", "method": 5}, {"op": "rendered", "members": {"map_label": []}}]
        with DAG("d"):
            for number, message in enumerate(MESSAGES):
                PythonOperator(task_id=f"bad{number}", python_callable=send, op_args=[message])
            BashOperator(task_id="beside", bash_command='until [ -e "$OUT/go" ]; do sleep 0.05; done')
        """,
    )
    test = home.spawn("dags", "test", "d", DATE)
    home.until(lambda: logs(home).count("sent a message that cannot be read") == 3)
    (home.out / "go").touch()
    assert test.wait(60) == 1
    assert home.states("d") == {"bad0": "failed", "bad1": "failed", "bad2": "failed", "beside": "success"}
