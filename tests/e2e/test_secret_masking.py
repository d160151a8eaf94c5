"""Secrets from every source stay out of logs, replies and the home's files, and an edit of a masked view keeps them."""

import json
import signal

import deferral_kit
import pytest
from api_kit import Api

IMPORTS = """
import json, logging, os, subprocess, sys
from airflow.sdk import DAG, BaseHook, BaseOperator, Variable, task
from airflow.sdk.log import mask_secret
from airflow.providers.standard.operators.bash import BashOperator
"""


@pytest.fixture(autouse=True)
def unpaused(home):
    home.env["AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION"] = "False"


def write(home, text):
    home.write("d.py", IMPORTS + "\n".join(line.removeprefix(" " * 8) for line in text.splitlines()))


def logs(home):
    return "".join(file.read_text() for file in [home.service_log, *sorted((home.path / "logs").rglob("*.log"))])


def files_with(home, text):
    files = [file for file in home.path.rglob("*") if file.is_file() and not file.is_relative_to(home.dags)]
    return [file.name for file in files if text.encode() in file.read_bytes()]


def add_connection(home, password):
    home.run("connections", "add", "db", "--conn-type", "generic", "--conn-password", password)


def run_once(home, state="success", **body):
    home.start()
    api = Api(home)
    run = api.trigger("d", **body)
    assert home.finished_runs("d")[0]["state"] == state, logs(home)
    return api, run


def test_no_way_of_printing_a_secret_shows_it(home):
    add_connection(home, "LEAK1'\"\\é\tLEAK2\nLEAK3 on a line of its own")
    write(
        home,
        """
        def tell(context):
            print("callback", repr(context["exception"]))

        with DAG("d", schedule=None):
            @task(on_failure_callback=tell)
            def python():
                word = BaseHook.get_connection("db").password
                for first in (str, repr, ascii, json.dumps, lambda text: repr(text.encode())):
                    for second in (str, repr, json.dumps):
                        print("form", json.dumps([repr(second(first(word)))]))
                for line in word.splitlines():
                    logging.warning("line %s", line)
                for letter in f"pieces {word}":
                    os.write(1, letter.encode())
                raise ValueError(f"refused {word}")

            python()
            BashOperator(task_id="bash", bash_command='echo "bash $WORD"', env={"WORD": "{{ conn.db.password }}"})
        """,
    )
    api, run = run_once(home, "failed")
    home.until(lambda: "callback ValueError('refused ***')" in logs(home))
    text = logs(home)
    assert "LEAK" not in text
    assert (text.count("form "), text.count("line ***")) == (15, 2)
    assert "pieces ***" in text and "bash ***" in text
    assert api.get(f"{run}/taskInstances/python")["error"] == "ValueError: refused ***"


def test_the_secrets_of_the_settings_and_the_environment_are_masked_unasked(home):
    (home.out / "smtp").write_text("LEAK-command\n")
    (home.path / "airflow.cfg").write_text(f"[smtp]\nsmtp_password_cmd = cat {home.out}/smtp\n")
    home.env |= {
        "AIRFLOW__CORE__FERNET_KEY": "LEAK-new,LEAK-old",
        "AIRFLOW__CELERY__BROKER_URL": "redis://:LEAK-broker@127.0.0.1:1/0",
        "AIRFLOW_CONN_DB": "postgres://me:LEAK%2Fconnection@db",
        "AIRFLOW_VAR_HOSTS": json.dumps([{"a": json.dumps({"password": "LEAK-nested"})}]),
        "DB_PASSWORD": "LEAK-environment",
    }
    write(
        home,
        """
        with DAG("d", schedule=None):
            BashOperator(task_id="t", bash_command="env; cat $OUT/smtp; echo $DB_PASSWORD")
        """,
    )
    api, run = run_once(home, conf={"word": "LEAK-broker"})
    assert "LEAK" not in logs(home)
    assert "AIRFLOW__CELERY__BROKER_URL=redis://:***@127.0.0.1:1/0" in logs(home)

    home.stop()
    del home.env["DB_PASSWORD"], home.env["AIRFLOW__CELERY__BROKER_URL"]
    home.start()
    api = Api(home)
    assert api.get(f"{run}/taskInstances/t/xcomEntries/return_value")["value"] == "***"
    assert api.get(run)["conf"] == {"word": "***"}


def test_a_secret_that_only_one_task_knew_is_masked_wherever_its_xcom_goes(home):
    secrets = home.out / "variables.json"
    secrets.write_text(json.dumps({"hosts": {"password": {"of": {"prod": "LEAK-backend"}}}}))
    home.env["AIRFLOW__SECRETS__BACKEND"] = "airflow.secrets.local_filesystem.LocalFilesystemBackend"
    home.env["AIRFLOW__SECRETS__BACKEND_KWARGS"] = json.dumps({"variables_file_path": str(secrets)})
    write(
        home,
        """
        with DAG("d", schedule=None):
            @task
            def give(ti):
                mask_secret(made := "LEAK-" + "made")
                ti.xcom_push("made", {made: 1})
                return Variable.get("hosts")["password"]["of"]["prod"]

            @task
            def take(word, ti):
                print("took", word, ti.xcom_pull("give", key="made"))

            given = give()
            take(given)
            given >> BashOperator(task_id="bash", bash_command="echo bash took {{ ti.xcom_pull('give') }}")
        """,
    )
    api, run = run_once(home)
    assert "LEAK" not in logs(home)
    assert "took *** {'***': 1}" in logs(home) and "bash took ***" in logs(home)
    xcoms = f"{run}/taskInstances/give/xcomEntries"
    assert [api.get(f"{xcoms}/{key}")["value"] for key in ("return_value", "made")] == ["***", {"***": 1}]


def test_a_stored_secret_in_a_conf_is_masked_in_the_logs_of_tasks_that_never_read_it(home):
    write(
        home,
        """
        with DAG("d", schedule=None):
            BashOperator(task_id="bash", bash_command="echo bash has {{ dag_run.conf.word }}")
            task(task_id="python")(lambda dag_run: print("python has", dag_run.conf["word"]))()
        """,
    )
    add_connection(home, "LEAK-api")
    home.run("variables", "set", "token", "LEAK-command")
    run_once(home, conf={"word": "LEAK-api"})
    home.run("dags", "trigger", "d", "--conf", json.dumps({"word": "LEAK-command"}))
    home.finished_runs("d", 2)
    assert "LEAK" not in logs(home)
    assert logs(home).count("python has ***") == logs(home).count("\nbash has ***") == 2


def test_a_secret_of_digits_is_masked_as_a_number_and_other_amounts_are_not(home):
    home.run("variables", "set", "pin_password", "98765")
    home.run("variables", "set", "model", json.dumps({"max_tokens": 100000}))
    write(
        home,
        """
        with DAG("d", schedule=None):
            @task
            def give():
                return [int(Variable.get("pin_password")), 1987650, 100000]

            task(task_id="take")(lambda amounts: None)(give())
        """,
    )
    api, run = run_once(home)
    shown = ["***", 1987650, 100000]
    assert api.get(f"{run}/taskInstances/give/xcomEntries/return_value")["value"] == shown
    assert api.get(f"{run}/taskInstances/take")["rendered_fields"]["op_args"] == [shown]


def test_a_secret_is_masked_for_whoever_reads_it_from_a_plain_variable_or_an_asset_event(home):
    write(
        home,
        """
        from airflow.sdk import Asset

        ledger = Asset("ledger")
        with DAG("d", schedule=None):
            @task(outlets=[ledger])
            def give(outlet_events):
                mask_secret(words := ["LEAK-" + "variable", "LEAK-" + "event"])
                Variable.set("plain", words[0])
                outlet_events[ledger].extra = {"word": words[1]}

            @task(inlets=[ledger])
            def take(inlet_events):
                print("took", Variable.get("plain"), inlet_events[ledger][-1].extra["word"])

            give() >> take()
        """,
    )
    run_once(home)
    assert "took *** ***" in logs(home)


def test_a_secret_stays_masked_once_it_is_changed_or_deleted(home):
    write(home, 'with DAG("d", schedule=None): BashOperator(task_id="t", bash_command="true")')
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "first-key"
    add_connection(home, "LEAK-connection")
    home.run("variables", "set", "token", "LEAK-variable")
    api, run = run_once(home, conf={"a": "LEAK-connection", "b": "LEAK-variable"})
    home.run("connections", "delete", "db")
    api.patch("variables/token", {"key": "token", "value": "another"})
    assert api.get(run)["conf"] == {"a": "***", "b": "***"}

    home.stop()
    home.run("rotate-fernet-key", env={"AIRFLOW__CORE__FERNET_KEY": "second-key,first-key"})
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "second-key"
    home.start()
    api = Api(home)
    assert api.get(run)["conf"] == {"a": "***", "b": "***"}
    home.run("forget-secrets")
    assert api.get(run)["conf"] == {"a": "LEAK-connection", "b": "LEAK-variable"}


def test_what_a_task_defers_with_is_encrypted_and_masked(home):
    home.write("gates.py", deferral_kit.TRIGGERS)
    write(
        home,
        """
        from gates import Gate, note

        class Defer(BaseOperator):
            def execute(self, context):
                word = BaseHook.get_connection("db").password
                gate = Gate("t", first="print('trigger has', value)", event="TriggerEvent(value)", value=word)
                self.defer(trigger=gate, method_name="resume", kwargs={"word": word, "token": "LEAK-" + "named"})

            def resume(self, context, event, word, token):
                print("resumed with", event, word, token)
                note("resumed", f"{event} {word} {token}")

        with DAG("d", schedule=None):
            Defer(task_id="t")
        """,
    )
    home.env["AIRFLOW__CORE__FERNET_KEY"] = "first-key"
    add_connection(home, "LEAK-word")
    home.start()
    Api(home).trigger("d")
    home.until(lambda: "trigger has ***" in logs(home))
    home.stop(signal.SIGKILL)
    home.kill_all()
    assert files_with(home, "LEAK-word") + files_with(home, "LEAK-named") == []

    both = {"AIRFLOW__CORE__FERNET_KEY": "second-key,first-key"}
    home.until(lambda: "1 waiting trigger" in home.run("rotate-fernet-key", env=both, status=None).stdout)
    (home.out / "go").touch()
    home.start({"AIRFLOW__CORE__FERNET_KEY": "second-key"})
    assert home.finished_runs("d")[0]["state"] == "success"
    assert home.lines("resumed") == ["LEAK-word LEAK-word LEAK-named"]
    assert "resumed with *** *** ***" in logs(home)
    home.stop()
    assert files_with(home, "LEAK-word") + files_with(home, "LEAK-named") == []


def test_a_result_with_a_secret_survives_its_runner(home):
    add_connection(home, "LEAK-word")
    command = "echo ran >> $OUT/log; until [ -e $OUT/go ]; do sleep 0.05; done; echo {{ conn.db.password }}"
    write(home, f'with DAG("d", schedule=None): BashOperator(task_id="t", bash_command="{command}")')
    home.start()
    run = Api(home).trigger("d")
    home.until(lambda: home.lines("log"))
    home.stop(signal.SIGKILL)
    (home.out / "go").touch()
    [journal] = home.path.rglob("journal")
    home.until(lambda: '","' in journal.read_text())
    home.kill_all()
    assert "LEAK" not in journal.read_text()
    home.start()
    api = Api(home)
    assert home.finished_runs("d")[0]["state"] == "success"
    assert home.lines("log") == ["ran"]
    assert api.get(f"{run}/taskInstances/t/xcomEntries/return_value")["value"] == "***"


def test_many_later_secrets_do_not_unmask_a_triggers(home):
    home.write("gates.py", deferral_kit.TRIGGERS)
    write(
        home,
        """
        from gates import Defer
        first = (
            "from airflow.sdk.log import mask_secret; mask_secret('LEAK-' + 'first');"
            "mask_secret({'token': [f'later-{number}' for number in range(5000)]});"
            "os.system('echo child has LEAK-' + 'first')"
        )
        with DAG("d", schedule=None):
            Defer(task_id="t", gate={"first": first})
        """,
    )
    (home.out / "go").touch()
    run_once(home)
    home.until(lambda: "child has" in logs(home))
    assert "child has ***" in logs(home)


def test_yaml_leaves_a_commands_variables_to_the_shell_and_stores_no_secret(home):
    home.env |= {"DB_PASSWORD": 'LEAK "$(false)" # word', "API_TOKEN": "LEAK-token", "STAGE": "prod", "word": "outer"}
    home.write("prod.sh", "echo script >> $OUT/script")
    home.run("variables", "set", "prod", "looked-up")
    home.write(
        "d.yml",
        """
        d:
          schedule: null
          description: &stage $STAGE
          tasks:
            secret: {operator: bash, bash_command: 'echo "$DB_PASSWORD" > $OUT/secret'}
            loop: {operator: bash, bash_command: "for word in a b; do echo $word '${STAGE}' >> $OUT/loop; done"}
            joined: {operator: bash, bash_command: {__join__: ["STAGE=own; echo ", *stage, " > $OUT/joined"]}}
            jinja: {operator: bash, bash_command: "echo {{ var.value.$STAGE }} > $OUT/jinja"}
            script: {operator: bash, bash_command: $STAGE.sh}
            env: {operator: bash, bash_command: echo $WORD > $OUT/env, env: {WORD: $API_TOKEN}, append_env: true}
        """,
    )
    api, _ = run_once(home)
    assert {name: home.lines(name) for name in ("secret", "loop", "joined", "jinja", "script", "env")} == {
        "secret": [home.env["DB_PASSWORD"]],
        "loop": ["a ${STAGE}", "b ${STAGE}"],
        "joined": ["own"],
        "jinja": ["looked-up"],
        "script": ["script"],
        "env": ["LEAK-token"],
    }
    assert api.get("dags/d")["description"] == "prod"
    home.stop()
    assert files_with(home, "LEAK") == []


def test_a_masked_view_is_never_stored(home):
    write(
        home,
        """
        from airflow.providers.standard.operators.hitl import HITLEntryOperator

        with DAG("d", schedule=None):
            BashOperator(task_id="t", bash_command="true") >> HITLEntryOperator(
                task_id="ask", subject="Where?", params={"url": "x://u:hunter2@h"}
            )
        """,
    )
    add_connection(home, "hunter2")
    home.start()
    api = Api(home)
    note = "the word is hunter2\nstill to do"
    run = api.trigger("d", conf={"login": "as me, with hunter2"}, note=note)
    task = f"{run}/taskInstances/t"
    home.until(lambda: api.states(run).get("ask") == "deferred")
    value = '{"n":1.10,\r\n "prod": {"password": "\\u0061bc"}, "host": "a"}'
    api.post("variables", {"key": "v", "value": value, "description": note})
    api.post("connections", {"connection_id": "c", "conn_type": "http", "host": "https://u:hunter2@h", "extra": value})
    api.post("pools", {"name": "p", "slots": 1, "description": note})
    api.post(f"{task}/xcomEntries", {"key": "x", "value": {"login": ["me", "hunter2"], "n": 1}})
    api.patch(task, {"note": note})

    def shown(path, *fields):
        reply = api.get(path)
        assert "hunter2" not in json.dumps(reply)
        return {field: json.loads(json.dumps(reply[field]).replace("to do", "done")) for field in fields}

    variable = shown("variables/v", "key", "value", "description")
    variable["value"] = variable["value"].replace('"prod"', '"live"')
    assert api.patch("variables", {"actions": [{"action": "update", "entities": [variable]}]})["update"]["success"]
    connection = shown("connections/c", "connection_id", "conn_type", "host", "extra")
    api.patch("connections/c", connection | {"extra": connection["extra"].replace('"a"', '"b"')})
    api.patch("pools/p", shown("pools/p", "slots", "description"))
    api.patch(f"{task}/xcomEntries/x", {"value": shown(f"{task}/xcomEntries/x", "value")["value"] | {"n": 2}})
    for path in (run, task):
        api.patch(path, shown(path, "note"))
    question = f"{run}/taskInstances/ask/-1/hitlDetails"
    url = shown(question, "params")["params"]["url"]["value"]
    api.patch(question, {"chosen_options": ["OK"], "params_input": {"url": url}})
    assert home.finished_runs("d")[0]["state"] == "success"

    api.post("variables", variable | {"key": "copy"}, status=400)
    api.patch("connections/db", {"connection_id": "db", "conn_type": "generic", "password": "***x"}, status=400)
    again = api.post("dags/d/dagRuns", {"logical_date": None, "conf": api.get(run)["conf"]}, status=400)
    assert "'login'" in again["detail"]
    api.trigger("d", "stars", conf={"title": "*** Warning ***"})

    assert home.run("variables", "get", "v").stdout == value.replace("prod", "live").replace("\r", "") + "\n"
    [stored] = home.rows("connections", "get", "c")
    assert stored["host"] == "https://u:hunter2@h"
    assert stored["extra_dejson"] == {"n": "1.1", "prod": {"password": "abc"}, "host": "b"}
    # With no secret left to mask, replies show what is stored.
    for conn_id in ("db", "c"):
        home.run("connections", "delete", conn_id)
    home.run("forget-secrets")
    texts = [api.get(path)["description"] for path in ("variables/v", "pools/p")]
    assert [*texts, api.get(run)["note"], api.get(task)["note"]] == [note.replace("to do", "done")] * 4
    assert api.get(f"{task}/xcomEntries/x")["value"] == {"login": ["me", "hunter2"], "n": 2}
    assert api.get(question)["params_input"] == {"url": "x://u:hunter2@h"}


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_env_file_may_have_any_line_end(home, end):
    (home.out / "v.env").write_bytes(end.join(["team=Data Platform", "", "city=Athens", "oops"]).encode())
    assert "v.env:4" in home.run("variables", "import", home.out / "v.env", status=1).stderr
    (home.out / "v.env").write_bytes(end.join(["team=Data Platform", "city=Athens", ""]).encode())
    home.run("variables", "import", home.out / "v.env")
    assert json.loads(home.run("variables", "export", "-").stdout) == {"team": "Data Platform", "city": "Athens"}
