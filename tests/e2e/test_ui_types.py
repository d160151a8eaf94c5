"""The web UI's types of replies are those of the OpenAPI description, and real replies agree with them.

`ETESIAN_RECORD=1 pytest tests/e2e/test_ui_types.py -k current` writes web/src/api/replies.ts again.
"""

import json
import os
import re
import subprocess
from pathlib import Path

from api_kit import Api, template_of

WEB = Path(__file__).resolve().parents[2] / "web"
GENERATED = WEB / "src/api/replies.ts"

# Between them, these give every member a value.
DAGS = """
    from datetime import datetime
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.providers.standard.operators.hitl import HITLOperator
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sdk import DAG, Asset, Label, TaskGroup
    from airflow.timetables.base import Timetable

    orders = Asset("orders")
    start = datetime(2024, 1, 1)

    with DAG("sales", "Daily sales", schedule="0 0 1 1 *", start_date=start, doc_md="# Sales", tags=["money"]):
        with TaskGroup("outer"), TaskGroup("inner"):
            fetch = BashOperator(task_id="fetch", bash_command="echo 1", outlets=[orders], on_success_callback=print)
        each = BashOperator.partial(task_id="each", retries=1, retry_delay=0).expand(bash_command=["false"])
        fetch >> Label("then") >> each

    with DAG("payout", schedule=None):
        admin = {"id": "admin", "name": "admin"}
        ask = HITLOperator.partial(task_id="ask", body="All", options=["y"], defaults=["y"], assigned_users=[admin])
        ask.expand(subject=["Pay?"])

    with DAG("report", schedule=orders):
        TriggerDagRunOperator(task_id="next", trigger_dag_id="missing", pool="missing")

    class Broken(Timetable):
        def next_dagrun_info(self, **arguments):
            raise ValueError("no calendar")

    custom = DAG("custom", schedule=Broken(), start_date=start)
"""


def test_the_generated_file_is_current(home):
    home.start()
    description = json.dumps(Api(home).description)
    made = subprocess.run(["node", "generate-types.js"], cwd=WEB, input=description, capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    if os.environ.get("ETESIAN_RECORD"):
        GENERATED.write_text(made.stdout)
    assert GENERATED.read_text() == made.stdout, __doc__


def members_in(value, path):
    """The path of each member that has a value, such as `get_grid.runs.state`."""
    if isinstance(value, list):
        return {found for item in value for found in members_in(item, path)}
    inner = value.items() if isinstance(value, dict) else ()
    return set() if value is None else {path}.union(*(members_in(each, f"{path}.{name}") for name, each in inner))


def members_described(schema, path):
    schema = schema.get("anyOf", [schema])[0]
    inner = schema.get("items", schema).get("properties", {}).items()
    return {path}.union(*(members_described(each, f"{path}.{name}") for name, each in inner))


def test_real_replies_have_every_member_with_its_type(home):
    """`Api` checks each reply against its schema. A null or an empty list would pass any, so values are required."""
    home.write("shop.py", DAGS)
    home.write("held.py", "from airflow import DAG\ndag = DAG('held', schedule='@daily')")
    home.write("edited.py", "from airflow import DAG\ndag = DAG('edited', schedule=None)")
    home.start({"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "false"})
    api = Api(home)
    seen = set()

    def read(path, body=None):
        method, path = "POST" if body else "GET", f"/api/v2/{path}"
        template = template_of(api.description, method, path.partition("?")[0])
        reply = api.call(method, path, body)
        seen.update(members_in(reply, api.description["paths"][template][method.lower()]["operationId"]))
        return reply

    api.wait_for_dags("edited", "held")
    home.write("edited.py", "from airflow import DAG\n1 / 0")
    api.trigger("held")
    run = api.trigger("sales", logical_date="2024-03-05T00:00:00Z", note="by hand")
    asking = api.trigger("payout", logical_date="2024-03-05T00:00:00Z")
    home.until(lambda: api.states(asking) == {"ask[0]": "deferred"})
    read(f"{asking}/hitlDetails")
    api.patch(f"{asking}/taskInstances/ask/0/hitlDetails", {"chosen_options": ["y"]})
    assert (api.finished(run), api.finished(asking)) == ("failed", "success")
    api.patch(f"{asking}/taskInstances/ask/0", {"note": "seen"})
    api.post("variables", {"key": "region", "value": "north", "description": "where"})
    texts = ("connection_id", "conn_type", "description", "host", "login", "schema", "password")
    api.post("connections", {**dict.fromkeys(texts, "warehouse"), "port": 5432, "extra": "{}"})
    dates = {"dag_id": "sales", "from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-02T00:00:00Z"}
    read("backfills/dry_run", dates)
    api.post("backfills", dates)

    home.until(lambda: read("backfills?dag_id=sales")["backfills"][0]["completed_at"])
    home.until(lambda: read("assets")["assets"][0]["last_asset_event"]["timestamp"])
    home.until(lambda: read("etesian/dags/edited")["error"])
    home.until(lambda: read("etesian/dags/custom")["timetable_error"])
    home.until(lambda: any(each["task_id"] for each in read("etesian/findings")["findings"]))
    home.until(lambda: any(each["end_date"] for each in read("etesian/callbacks")["callbacks"]))
    home.until(lambda: read("etesian/dags/held")["schedule_hold"])
    for path in f"""
        etesian/session monitor/health etesian/overview etesian/dependencies importErrors
        etesian/dags/sales etesian/dags/sales/graph etesian/dags/sales/grid etesian/dags/sales/why?run_id=r
        dagSources/sales dags/sales/dagRuns etesian/{run}/timeline {asking}/hitlDetails
        {asking}/taskInstances/ask/0 {run}/taskInstances/outer.inner.fetch/xcomEntries
        etesian/{run}/taskInstances/outer.inner.fetch/logs/1 etesian/dags/held/why?run_id=r
        eventLogs connections pools etesian/users variables
    """.split():
        read(path)

    used = set(re.findall(r'Replies\["(\w+)"\]', (WEB / "src/api/types.ts").read_text()))
    described = {
        member
        for operations in api.description["paths"].values()
        for each in operations.values()
        if each["operationId"] in used
        for member in members_described(
            each["responses"]["200"]["content"]["application/json"]["schema"], each["operationId"]
        )
    }
    assert used <= described
    assert described - seen == set()
