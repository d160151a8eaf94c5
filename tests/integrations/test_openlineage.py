"""OpenLineage's events for dags/lineage.py, compared member by member with those that real Airflow sends."""

import collections
import hashlib
import json
import re
from types import SimpleNamespace

import pytest
from integrations_kit import BUILD, HERE, PATIENCE_S, RELEASES, only_etesian, postgres, site_in
from integrations_kit import site as site

SECRET = "open-sesame"
DAG_IDS = {"sales", "child", "consumer"}
LATEST_ONLY = {
    2: "airflow.operators.latest_only.LatestOnlyOperator",
    3: "airflow.providers.standard.operators.latest_only.LatestOnlyOperator",
}
ABSENT = "(absent)"
# docs/integrations.md lists these. Each is a pattern of a job's name and a member's path.
_IN_BOTH = [
    "/errorMessage/(message|stackTrace)$",
    "/log_url$",
    "/ignore_first_depends_on_past$",
    # The module of a DAG file has a hash of its path in its name, and the id of a run on assets a random end.
    "^sales.(defers|export)/.*/operator_class_path$",
    "^sales/job/facets/airflow/tasks/(defers|export)/operator$",
    "^consumer.*/run_id$",
]
KNOWN_DIFFERENCES = {
    "current": [
        *_IN_BOTH,
        "/(operator_provider_version|dag_bundle_name|dag_version_id|dag_version_number)$",
        "/jobDependencies/.*/(asset_id|asset_event_id)$",
        # Airflow 3 overlooks `write_text`.
        "^sales.paths/outputs/",
        "^child.*/(run_type|triggered_by|run_after|data_interval_start|data_interval_end|nominal(Start|End)Time)$",
    ],
    "2024": [
        *_IN_BOTH,
        "/processing_engine/version$",
        "/(weight_rule|duration)$",
        "^consumer.*/schedule_interval$",
        # An asset with no `extra` has None there in Airflow 2, and {} here.
        "^sales.(bash|marks)/run/facets/.*/outlets$",
    ],
}


def switch_on(site):
    transport = {"type": "file", "log_file_path": str(site.out / "events.jsonl"), "append": True}
    site.env |= {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
        "AIRFLOW__OPENLINEAGE__NAMESPACE": "shop",
        "AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT": str(PATIENCE_S),
        "AIRFLOW__OPENLINEAGE__DISABLED_FOR_OPERATORS": LATEST_ONLY[site.dialect],
    }


def sent(site):
    """Without the last line if it is still being written."""
    return [json.loads(line) for line in site.lines("events.jsonl") if line.endswith("}")]


def have_ended(events):
    """Whether the three runs, and all the tasks that started, have sent their ends."""
    # The older provider says nothing of a skip.
    events = [event for event in events if event["job"]["name"] != "sales.skips"]
    started = {event["run"]["runId"] for event in events if event["eventType"] == "START"}
    ended = [event for event in events if event["eventType"] != "START"]
    return (
        started <= {event["run"]["runId"] for event in ended} and {event["job"]["name"] for event in ended} >= DAG_IDS
    )


def events_of(folder, release, airflow):
    with (
        site_in(folder, release, airflow=airflow) as site,
        postgres(site, "create table orders (amount int); create table totals (total int)"),
    ):
        switch_on(site)
        site.env["AIRFLOW_VAR_API_KEY"] = SECRET
        site.add("lineage.py")
        site.add_s3()
        site.start()
        site.until(lambda: have_ended(sent(site)))
        if not airflow:
            site.until(lambda: {row["state"] for row in site.rows("callbacks", "list")} == {"success"})
        port = json.loads(site.env["AIRFLOW_CONN_DB"])["port"]
        text = json.dumps(sent(site))
        return json.loads(text.replace(str(folder), "/ROOT").replace(f"127.0.0.1:{port}", "DATABASE"))


def events_of_airflow(folder, release):
    """Airflow takes minutes, so its answer is kept."""
    inputs = (HERE / "dags/lineage.py").read_bytes() + (HERE / f"requirements-{release}.txt").read_bytes()
    kept = BUILD / f"lineage-{hashlib.sha256(inputs).hexdigest()[:16]}.json"
    if not kept.exists():
        text = json.dumps(events_of(folder, release, airflow=True))
        assert "task-state-changed-externally" not in text, "the machine was too busy for Airflow's scheduler"
        kept.write_text(text)
    return json.loads(kept.read_text())


def members(value, path=""):
    """Each leaf under its path. The times at which things happened become NOW."""
    if isinstance(value, dict | list) and value:
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from members(member, f"{path}/{key}")
    elif isinstance(value, str):
        yield path, re.sub(r"(?!2024)20\d\d-\d\d-\d\dT[\d:.+%A]+", "NOW", value)
    else:
        yield path, "SECONDS" if "uration" in path and value is not None else value


def by_name(events):
    """A name tells apart the job, the type, the try and the index. Repeats are numbered."""
    named, counts = {}, collections.Counter()
    for event in events:
        instance = event["run"]["facets"].get("airflow", {}).get("taskInstance", {})
        name = (event["job"]["name"], event["eventType"], instance.get("try_number", 0), instance.get("map_index", -1))
        counts[name] += 1
        named[(*name, counts[name])] = dict(members(event))
    return named


def differences(theirs, ours):
    for name in sorted(theirs.keys() & ours.keys()):
        for path in sorted(theirs[name].keys() | ours[name].keys()):
            pair = theirs[name].get(path, ABSENT), ours[name].get(path, ABSENT)
            # These ids are made from the time.
            is_by_clock = name[0].startswith(("consumer", "sales.sql.query")) and path.endswith(("runId", "taskUuid"))
            if pair[0] != pair[1] and not (is_by_clock and ABSENT not in pair):
                yield name, path, *pair


def is_known(release, name, path, theirs, ours):
    # Providers describe whichever members an object has, and etesian's have those of both Airflows.
    if theirs is ABSENT and re.search("/facets/(airflow|airflowDagRun|unknownSourceAttribute)/", path):
        return True
    if isinstance(theirs, str) and SECRET in theirs:
        return ours == theirs.replace(SECRET, "***")
    return any(re.search(pattern, name[0] + path) for pattern in KNOWN_DIFFERENCES[release])


@pytest.fixture(scope="module", params=RELEASES)
def compared(request, tmp_path_factory):
    theirs = events_of_airflow(tmp_path_factory.mktemp("airflow"), request.param)
    ours = events_of(tmp_path_factory.mktemp("etesian"), request.param, airflow=False)
    return SimpleNamespace(release=request.param, theirs=by_name(theirs), ours=by_name(ours))


def test_the_same_events_are_sent(compared):
    assert sorted(compared.ours) == sorted(compared.theirs)


def test_they_say_the_same(compared):
    found = differences(compared.theirs, compared.ours)
    assert [each for each in found if not is_known(compared.release, *each)] == []


def test_no_event_has_a_secret(compared):
    assert SECRET not in str(compared.ours)


ONE_TASK = """
import os, sys
from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.common.compat.lineage.hook import get_hook_lineage_collector

def work():
    get_hook_lineage_collector().add_output_asset(None, uri="s3://lake/report")
    with open(os.environ["OUT"] + "/imported", "w") as file:
        print(any("openlineage.plugins" in name for name in sys.modules), file=file)

with DAG("job", schedule=None):
    PythonOperator(task_id="work", python_callable=work)
"""


@only_etesian
@pytest.mark.parametrize("is_on", [False, True])
def test_dags_test_imports_the_provider_only_if_it_has_a_transport(site, is_on):
    if is_on:
        switch_on(site)
    site.write("job.py", ONE_TASK)
    site.run("dags", "test", "job", "2024-03-05")
    assert site.lines("imported") == [str(is_on)]
    events = [(event["job"]["name"], event["eventType"], len(event["outputs"])) for event in sent(site)]
    assert sorted(events) == [("job", "COMPLETE", 0), ("job.work", "COMPLETE", 1), ("job.work", "START", 0)] * is_on
