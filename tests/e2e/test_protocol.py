"""The table of the task protocol's methods, held against the docs and against Python's copy of one of its columns."""

import json
import re

from conftest import REPOSITORY

from etesian.worker import allow_list, tracking

TABLE = (REPOSITORY / "src/protocol/methods.hpp").read_text()
IN_IMPORT = dict(re.findall(r'Row<\w+>\{\{"([\w.]+)", InImport::(\w+)', TABLE))
PAGE = (REPOSITORY / "docs/protocol.md").read_text().partition("### Samples of requests")[2]
# The home that the samples speak of.
SAMPLE_HOME = "/srv/airflow"

SHOP = """
    import json, os
    from airflow.sdk import DAG, Asset, task
    from etesian.client import engine

    with DAG("shop", schedule=None):
        @task(outlets=[Asset("orders")])
        def extract():
            return [2, 3]

        @task
        def square(number):
            return number * number

        @task
        def ask():
            with open(os.environ["OUT"] + "/requests") as asked, open(os.environ["OUT"] + "/replies", "w") as replies:
                for line in asked:
                    try:
                        reply = {"value": engine.request(**json.loads(line))}
                    except engine.EngineError as error:
                        reply = {"error": {"code": error.code, "message": str(error)}}
                    print(json.dumps(reply), file=replies)

        square.expand(number=extract()) >> ask()

    invoices = DAG("invoices", schedule=None)
"""


def samples():
    """[request, reply] pairs. A line that starts with spaces goes on from the one before."""
    return re.findall(r"^> (.*)\n< (.*)$", re.sub(r"\n +", " ", PAGE), re.MULTILINE)


def replies_to(home, requests):
    home.write("shop.py", SHOP)
    home.write("empty.yaml", "")
    (home.out / "requests").write_text("".join(f"{line.replace(SAMPLE_HOME, str(home.path))}\n" for line in requests))
    home.start({"AIRFLOW_CONN_WAREHOUSE": "postgres://etl@db:5432/sales"})
    home.until(lambda: home.run("dags", "unpause", "shop", status=None).returncode == 0)
    home.run("dags", "trigger", "shop", "--run-id", "r1", "--logical-date", "2024-03-05")
    assert home.finished_runs("shop")[0]["state"] == "success"
    return [line.replace(str(home.path), SAMPLE_HOME) for line in home.lines("replies")]


def steady(reply):
    """Without what differs from one run to the next: the clock's times, and digests and random ids."""
    reply = re.sub(r'("triggering_user_name": )"[^"]+"', r'\1"someone"', reply)
    return json.loads(re.sub(r"[\d-]+T[\d:]+\.\d+\+00:00|[0-9a-f]{16,}", "varies", reply))


def test_python_and_the_engine_agree_on_what_a_request_means_for_an_import():
    in_python = dict.fromkeys(allow_list.REPEATABLE_REQUESTS, "repeatable") | tracking._REQUESTS
    known = {name: use.lower().replace("input", "repeatable") for name, use in IN_IMPORT.items() if use != "Unknown"}
    assert in_python == known


def test_each_method_has_a_sample():
    assert len(IN_IMPORT) == TABLE.count("    Row<")
    assert {json.loads(request)["method"] for request, _ in samples()} == set(IN_IMPORT)


def test_the_samples_are_what_the_engine_answers(home):
    of_tasks = [pair for pair in samples() if "watcher.event" not in pair[0]]
    replies = replies_to(home, [request for request, _ in of_tasks])
    for (request, documented), reply in zip(of_tasks, replies, strict=True):
        assert steady(reply) == steady(documented), request


def test_a_request_that_cannot_be_answered_says_why(home):
    cases = {
        '{"method": "variable.get"}': "key 'key' not found",
        '{"method": "variable.set", "key": "region", "value": null}': "must be string",
        '{"method": "schedule.ticks", "expression": "@daily"}': "key 'at' not found",
        '{"method": "xcom.set", "key": "total", "text": "1"}': "'xcom.set' can only be asked by a running task",
        '{"method": "xcom.fetch"}': "'xcom.fetch' can only be asked by a running task, if at all",
        '{"method": 7}': "must be string",
    }
    replies = home.run("task-api", input="\n".join(cases) + "\n").stdout.splitlines()
    for reply, words in zip(replies, cases.values(), strict=True):
        error = json.loads(reply)["error"]
        assert error["code"] == "bad_request"
        assert words in error["message"]
