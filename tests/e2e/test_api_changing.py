"""Triggering, clearing, marking and editing over HTTP."""

import contextlib
import http.client
import json
import os
import subprocess
import sys
import time

from api_kit import Api, admin_password, labels, send
from service_kit import daily, release, start, started, write_dag

CHAIN = 'step("a") >> step("b", then="[ -e $OUT/mended ]") >> step("c")'


def serve(home, *dag_ids):
    start(home, *dag_ids)
    return Api(home)


def test_the_official_client_works_unmodified(home):
    import airflow_client.client as official  # Here, since it takes seconds and only one worker needs it.

    write_dag(home, "job", body='step("work", then="echo hello {{ dag_run.conf.who }}")')
    start(home, "job")
    token = json.loads(
        send(home.url, "POST", "/auth/token", {"username": "admin", "password": admin_password(home)}).data
    )
    with official.ApiClient(official.Configuration(host=home.url, access_token=token["access_token"])) as client:
        runs, tasks, variables = (
            official.DagRunApi(client),
            official.TaskInstanceApi(client),
            official.VariableApi(client),
        )
        assert [dag.dag_id for dag in official.DAGApi(client).get_dags().dags] == ["job"]
        assert official.DAGApi(client).get_dag_details("job").catchup is False
        run = runs.trigger_dag_run(
            "job", official.TriggerDAGRunPostBody(logical_date=None, conf={"who": "you"})
        ).dag_run_id
        home.until(lambda: runs.get_dag_run("job", run).state == "success")
        log = tasks.get_log("job", run, "work", 1)
        assert any("hello you" in record.event for record in log.content.actual_instance)
        assert (
            official.XComApi(client).get_xcom_entry("job", "work", run, "return_value").actual_instance.value
            == "hello you"
        )

        body = official.ClearTaskInstancesBody(dag_run_id=run, only_failed=False, dry_run=False)
        assert tasks.post_clear_task_instances("job", body).total_entries == 1
        home.until(lambda: runs.get_dag_run("job", run).state == "success")
        assert tasks.get_task_instance("job", run, "work").try_number == 2

        variables.post_variable(official.VariableBody(key="colour", value="red"))
        variables.patch_variable("colour", official.VariableBody(key="colour", value="blue"))
        assert variables.get_variable("colour").value == home.run("variables", "get", "colour").stdout.strip() == "blue"
        variables.delete_variable("colour")
        assert variables.get_variables().total_entries == 0


def test_triggering(home):
    write_dag(home, "job", 'schedule=None, params={"n": __import__("airflow.sdk").sdk.Param(1, type="integer")}')
    api = serve(home, "job")
    runs = "dags/job/dagRuns"
    period = {"data_interval_start": "2024-03-01T00:00:00+00:00", "data_interval_end": "2024-03-04T00:00:00+00:00"}
    run = api.post(runs, {"dag_run_id": "r", "logical_date": "2024-03-05T09:00:00+09:00", "conf": {"n": 2}, **period})
    assert run.items() >= {"logical_date": "2024-03-05T00:00:00+00:00", "state": "queued", **period}.items()
    api.post(runs, {"dag_run_id": "r"}, status=409)
    api.post(runs, {"logical_date": "2024-03-05T00:00:00Z"}, status=409)
    assert "integer" in api.post(runs, {"conf": {"n": "two"}}, status=400)["detail"]
    assert "run id" in api.post(runs, {"dag_run_id": "../../x"}, status=400)["detail"]
    api.post(runs, {"data_interval_start": period["data_interval_start"]}, status=422)
    api.post("dags/nope/dagRuns", {}, status=404)
    assert api.finished(f"{runs}/r") == "success"
    assert api.get(runs)["total_entries"] == 1


def test_how_far_a_clear_or_a_mark_reaches(home):
    write_dag(home, "job", daily(2), 'step("create").as_setup() >> step("work")')
    api = serve(home, "job")
    first = home.finished_runs("job", 2)[0]["run_id"]
    clear = {"dag_run_id": first, "task_ids": ["work"], "only_failed": False}
    assert labels(api.post("dags/job/clearTaskInstances", clear)) == ["work"]
    assert labels(api.post("dags/job/clearTaskInstances", clear | {"include_downstream": True})) == ["create", "work"]

    api.post("dags/job/dagRuns", {"dag_run_id": "off_schedule", "logical_date": "2024-01-01T12:00:00Z"})
    home.finished_runs("job", 3)
    mark = {"new_state": "failed", "include_future": True}
    assert labels(api.patch(f"dags/job/dagRuns/{first}/taskInstances/work/dry_run", mark)) == ["work", "work"]


def test_clearing_resuming_and_marking(home):
    write_dag(home, "job", daily(2), CHAIN)
    api = serve(home, "job")
    first, second = (f"dags/job/dagRuns/{run['run_id']}" for run in home.finished_runs("job", 2))
    run_id, clear = first.rpartition("/")[2], "dags/job/clearTaskInstances"
    assert labels(api.post(clear, {})) == ["b", "c", "b", "c"]
    assert labels(api.post(clear, {"start_date": "2024-01-02", "task_ids": ["b"]})) == ["b"]
    above = {"dag_run_id": run_id, "task_ids": ["b"], "only_failed": False, "include_upstream": True}
    assert labels(api.post(clear, above)) == ["a", "b"]
    assert labels(api.post(clear, above | {"include_future": True})) == ["a", "b", "a", "b"]
    api.post(clear, {"task_ids": ["d"]}, status=404)
    api.post(clear, {"reset_dag_runs": False}, status=400)
    assert labels(api.post(f"{first}/clear", {})) == ["a", "b", "c"]
    assert labels(api.post(f"etesian/{first}/resume", {"dry_run": True})) == ["b", "c"]
    assert labels(api.patch(f"{second}/taskInstances/b/dry_run", {"new_state": "success", "include_past": True})) == [
        "b",
        "b",
    ]
    assert len(home.lines("started")) == 4, "a preview ran something"

    api.patch(f"{second}/taskInstances/b", {"new_state": "success", "note": "done by hand"})
    assert api.finished(second) == "success"
    assert api.get(f"{second}/taskInstances/b")["note"] == "done by hand"
    (home.out / "mended").touch()
    api.post(f"etesian/{first}/resume")
    assert api.finished(first) == "success"
    assert home.lines("started")[4:] == ["c", "b", "c"]

    assert api.patch(first, {"state": "failed", "note": "ignored"}, update_mask="state")["state"] == "failed"
    assert api.get(first)["note"] is None
    api.patch(first, {"state": "queued"})
    assert api.finished(first) == "success"
    api.post(f"{first}/clear", {"dry_run": False})
    assert api.finished(first) == "success"
    assert home.lines("started")[7:] == ["a", "b", "c"]


def test_marking_runs_no_task_that_the_same_request_marks(home):
    body = """
        mapped = BashOperator.partial(task_id="m").expand(bash_command=["true", "false"])
        mapped >> step("charge") >> step("report")
    """
    write_dag(home, "job", body=body)
    api = serve(home, "job")
    bulk, reaching = api.trigger("job", "bulk"), api.trigger("job", "reaching")
    assert (api.finished(bulk), api.finished(reaching)) == ("failed", "failed")
    marks = [{"task_id": "m", "map_index": 1, "new_state": "success"}, {"task_id": "charge", "new_state": "success"}]
    api.patch(f"{bulk}/taskInstances", {"actions": [{"action": "update", "entities": marks}]})
    api.patch(f"{reaching}/taskInstances/m/1", {"new_state": "success", "include_downstream": True})
    assert (api.finished(bulk), api.finished(reaching)) == ("success", "success")
    assert home.lines("started") == ["report"]


def test_a_mark_that_changes_nothing_reruns_nothing(home):
    write_dag(home, "job", body=CHAIN)
    api = serve(home, "job")
    run = api.trigger("job")
    api.finished(run)
    api.patch(f"{run}/taskInstances/a", {"new_state": "success"}, status=409)
    marks = [{"task_id": "a", "new_state": "skipped"}, {"task_id": "b", "new_state": "failed"}]
    api.patch(f"{run}/taskInstances", {"actions": [{"action": "update", "entities": marks}]})
    api.finished(run)
    assert (api.get(f"{run}/taskInstances/b")["state"], home.lines("started")) == ("failed", ["a", "b"])


def test_clearing_reaches_whole_mapped_tasks_and_no_test_run(home):
    body = 'step("a") >> BashOperator.partial(task_id="m").expand(bash_command=["true", "true"])'
    write_dag(home, "job", body=body)
    home.run("dags", "test", "job", "2024-01-01")
    api = serve(home, "job")
    api.post("dags/job/dagRuns", {"dag_run_id": "r", "logical_date": "2024-01-02T00:00:00Z"})
    api.finished("dags/job/dagRuns/r")
    wide = {"dag_run_id": "r", "only_failed": False, "include_downstream": True, "include_past": True}
    found = api.post("dags/job/clearTaskInstances", wide | {"task_ids": ["a", ["m", 0]]})["task_instances"]
    assert [(row["dag_run_id"], row["map_index"]) for row in found] == [("r", -1), ("r", 0), ("r", 1)]


def test_counts_of_task_instances_follow_every_change(home):
    write_dag(home, "job", body=CHAIN)
    api = serve(home, "job")

    def counts():
        states = ("success", "failed", "upstream_failed", "none")
        return [api.get("dags/~/dagRuns/~/taskInstances", state=state, limit=1)["total_entries"] for state in states]

    first, second = api.trigger("job", "first"), api.trigger("job", "second")
    assert (api.finished(first), api.finished(second), counts()) == ("failed", "failed", [2, 2, 2, 0])
    api.patch(f"{first}/taskInstances/c", {"new_state": "success"})
    assert counts() == [3, 2, 1, 0]
    api.patch("dags/job", {"is_paused": True})
    api.post(f"{second}/clear", {"dry_run": False})
    assert counts() == [2, 1, 0, 3]
    api.finished(first)
    api.delete(first, status=204)
    assert counts() == [0, 0, 0, 3]


def test_one_instance_of_a_mapped_task(home):
    write_dag(home, "job", body='BashOperator.partial(task_id="m").expand(bash_command=["true", "false", "false"])')
    api = serve(home, "job")
    run = api.trigger("job")
    api.finished(run)
    api.patch(f"{run}/taskInstances/m/1", {"new_state": "skipped"})
    api.finished(run)
    api.post("dags/job/clearTaskInstances", {"task_ids": [["m", 0]], "only_failed": False, "dry_run": False})
    api.finished(run)
    rows = api.get(f"{run}/taskInstances")["task_instances"]
    assert [(row["state"], row["try_number"]) for row in rows] == [("success", 2), ("skipped", 1), ("failed", 1)]

    marks = [{"task_id": "m", "map_index": 2, "new_state": "success"}, {"task_id": "absent", "note": "x"}]
    result = api.patch(f"{run}/taskInstances", {"actions": [{"action": "update", "entities": marks}]})["update"]
    assert (result["success"], result["errors"][0]["status_code"], api.finished(run)) == (["m"], 404, "success")
    # The run has no logical date, so it has no past. That fails one entity, not the request.
    marks = [{"task_id": "m", "new_state": "failed", "include_past": True}, {"task_id": "m", "note": "x"}]
    result = api.patch(f"{run}/taskInstances", {"actions": [{"action": "update", "entities": marks}]})["update"]
    assert (result["success"], [error["status_code"] for error in result["errors"]]) == (["m"], [400])

    entries = f"{run}/taskInstances/m/xcomEntries"
    api.post(entries, {"key": "a/b", "value": [1], "map_index": 2}, status=201)
    api.post(entries, {"key": "a/b", "value": [1], "map_index": 2}, status=409)
    api.post(entries, {"key": "c", "value": {"__classname__": "os.system"}}, status=422)
    api.post(entries, {"key": "_link_Job", "value": "https://example.test/1", "map_index": 2})
    assert api.get(f"{run}/taskInstances/m/links", map_index=2)["extra_links"] == {"Job": "https://example.test/1"}
    api.patch(f"{entries}/a%2Fb", {"value": {"k": 2}, "map_index": 2})
    assert api.get(f"{entries}/a/b", map_index=2)["value"] == {"k": 2}


def test_a_running_task_is_followed_live_and_cannot_be_deleted(home):
    write_dag(home, "job", body='step("work", hold=True, then="echo late", pool="small") >> step("next")')
    api = serve(home, "job")
    api.post("pools", {"name": "small", "slots": 2}, status=201)
    with contextlib.closing(http.client.HTTPConnection(home.url.removeprefix("http://"), timeout=30)) as connection:
        connection.request("GET", "/api/v2/etesian/events?dag_id=job", headers=api.headers)
        events = (json.loads(line[5:]) for line in connection.getresponse() if line.startswith(b"data:"))
        assert next(events)["reset"]
        run = api.trigger("job")
        assert any({"kind": "run", "dag_id": "job", "run_id": "r"} in event["changes"] for event in events)
        started(home, 1)
        assert api.get("pools/small").items() >= {"running_slots": 1, "open_slots": 1}.items()
        assert "work" in api.get(f"{run}/taskInstances/next/dependencies")["dependencies"][0]["reason"]
        api.delete(run, status=409)
        api.delete("dags/job", status=409)
        log = f"{run}/taskInstances/work/logs/1"
        token = api.get(log)["continuation_token"]
        assert not api.get(f"etesian/{log}")["is_finished"]
        release(home)
        api.finished(run)
        rest = [record["event"] for record in api.get(log, token=token)["content"]]
        assert "late" in rest
        assert int(token) == 0 or len(rest) < len(api.get(log)["content"])
        api.delete(run, status=204)
        api.get(run, status=404)
        api.delete("etesian/session")
        list(events)  # The stream ends with its session, or else this times out.


def test_a_failed_callback_is_shown_and_retried(home):
    body = 'step("work", on_success_callback=lambda context: open(os.environ["OUT"] + "/mended").close())'
    write_dag(home, "job", body=body)
    api = serve(home, "job")
    api.finished(api.trigger("job"))
    [call] = home.until(lambda: api.get("etesian/callbacks", dag_id="job", state="failed")["callbacks"])
    assert (call["task_id"], call["event"], "FileNotFoundError" in call["error"]) == ("work", "success", True)
    assert "FileNotFoundError" in api.get(f"etesian/callbacks/{call['id']}/log")["text"]
    (home.out / "mended").touch()
    api.post(f"etesian/callbacks/{call['id']}/retry")
    home.until(lambda: api.get("etesian/callbacks", state="success")["callbacks"])
    api.post(f"etesian/callbacks/{call['id']}/retry", status=409)


def test_variables_connections_and_pools(home):
    api = serve(home)
    api.post("variables", {"key": "a/請求", "value": {"n": 10**30}, "description": "kept"}, status=201)
    api.post("variables", {"key": "a/請求", "value": ""}, status=409)
    assert json.loads(home.run("variables", "get", "a/請求").stdout) == {"n": 10**30}
    changed = api.patch(
        "variables/a/%E8%AB%8B%E6%B1%82", {"key": "a/請求", "value": "x", "description": "no"}, update_mask="value"
    )
    assert (changed["value"], changed["description"]) == ("x", "kept")
    actions = [
        {
            "action": "create",
            "entities": [{"key": "b", "value": "1"}, {"key": "a/請求", "value": "y"}],
            "action_on_existence": "skip",
        },
        {"action": "update", "entities": [{"key": "b", "value": "2"}, {"key": "absent", "value": "2"}]},
        {"action": "delete", "entities": ["a/請求"]},
    ]
    result = api.patch("variables", {"actions": actions})
    assert (result["create"]["success"], result["update"]["errors"][0]["status_code"]) == (["b"], 404)
    assert [(row["key"], row["value"]) for row in api.get("variables")["variables"]] == [("b", "1")]

    api.post("connections", {"connection_id": "db", "conn_type": "postgres", "host": "h", "port": 5432}, status=201)
    api.post("connections", {"connection_id": "a b", "conn_type": "http"}, status=422)
    api.post("connections", {"connection_id": "c", "conn_type": "http", "extra": "not JSON"}, status=422)
    api.patch("connections/db", {"connection_id": "other", "conn_type": "postgres"}, status=400)
    api.patch("connections/db", {"connection_id": "db", "conn_type": "postgres", "port": None})
    [row] = api.get("connections", connection_id_pattern="d")["connections"]
    assert (row["host"], row["port"]) == ("h", None)
    api.delete("connections/db", status=204)
    api.delete("connections/db", status=404)

    api.patch("pools", {"actions": [{"action": "create", "entities": [{"name": "p", "slots": 1, "description": "d"}]}]})
    assert api.patch("pools/p", {"slots": 3}).items() >= {"slots": 3, "description": "d"}.items()
    assert [pool["name"] for pool in api.get("pools", order_by="-name")["pools"]] == ["p", "default_pool"]
    api.delete("pools/default_pool", status=400)
    api.delete("pools/p", status=204)
    assert api.patch("pools/default_pool", {"name": None, "slots": 7})["slots"] == 7


def test_overwriting_keeps_nothing_old_and_says_what_was_done(home):
    api = serve(home)

    def overwrite(path, *entities):
        action = {"action": "create", "entities": entities, "action_on_existence": "overwrite"}
        return api.patch(path, {"actions": [action]})["create"]

    db = {"connection_id": "db", "conn_type": "postgres"}
    overwrite("connections", db | {"schema": "staging"})
    result = overwrite("connections", db | {"host": "prod"}, db | {"connection_id": "bad", "extra": "not JSON"})
    assert (result["success"], len(result["errors"])) == (["db"], 1)
    assert api.get("connections/db").items() >= {"host": "prod", "schema": None}.items()

    overwrite("pools", {"name": "p", "slots": 1, "description": "d", "include_deferred": True})
    overwrite("pools", {"name": "p", "slots": 2})
    assert api.get("pools/p").items() >= {"description": None, "include_deferred": False}.items()

    overwrite("variables", {"key": "flag", "value": True})
    assert api.get("variables/flag")["value"] == "True"


def test_editing_pausing_reloading_and_deleting_a_dag(home):
    write_dag(home, "job")
    api = serve(home, "job")
    write_dag(home, "job", body='step("other")')
    home.until(lambda: api.get("dags/job/dagVersions")["total_entries"] == 2)
    assert ['"other"' in api.get("dagSources/job", version_number=number)["content"] for number in (1, 2)] == [
        False,
        True,
    ]
    assert api.patch("dags", {"is_paused": True})["total_entries"] == 0
    assert api.patch("dags", {"is_paused": True}, dag_id_pattern="~")["dags"][0]["is_paused"]
    dag = api.patch("dags/job", {"is_paused": False})
    assert not api.get("dags/job")["is_paused"]
    api.put(f"parseDagFile/{dag['file_token']}", status=201)
    home.until(lambda: api.get("dags/job")["last_parsed_time"] > dag["last_parsed_time"])
    (home.dags / "job.py").unlink()
    home.until(lambda: api.get("dags/job")["is_stale"])
    api.post("dags/job/dagRuns", {}, status=404)
    api.delete("dags/job", status=204)
    api.get("dags/job", status=404)


def test_an_api_server_beside_a_scheduler_shares_tokens_and_reports_it(home):
    write_dag(home, "job")
    first = serve(home, "job")
    home.stop()
    port = home.reserve_port()
    server = home.service = home.spawn("api-server", "-p", port, stdout=subprocess.DEVNULL)
    first.url = home.url = f"http://127.0.0.1:{port}"
    home.until(home._answers)
    health = first.get("monitor/health")
    assert (health["metadatabase"]["status"], health["scheduler"]["status"]) == ("healthy", "unhealthy")
    run = first.trigger("job")
    home.spawn("scheduler", stdout=subprocess.DEVNULL)
    assert first.finished(run) == "success"
    assert first.get("monitor/health")["scheduler"]["status"] == "healthy"
    assert (home.stop(), server.returncode) == (0, 0)


def test_a_huge_log_streams_whole_in_bounded_memory(home):
    """Set ETESIAN_LOG_MEGABYTES=1024 for the full size."""
    size = int(os.environ.get("ETESIAN_LOG_MEGABYTES", 200)) << 20
    write_dag(home, "job", body=f'step("work", then="yes $(printf %0999d 7) | head -c {size}; echo; echo end")')
    api = serve(home, "job")
    run = api.trigger("job")
    api.finished(run)
    log = f"/api/v2/etesian/{run}/taskInstances/work/logs/1"
    tail = api.get(log, offset=-5000)
    assert ("\nend\n" in tail["text"], tail["size"] > size) == (True, True)
    with contextlib.closing(http.client.HTTPConnection(home.url.removeprefix("http://"), timeout=60)) as connection:
        connection.request("GET", f"{log}/download", headers=api.headers)
        reply = connection.getresponse()
        received = len(reply.read(1000))
        time.sleep(0.3)  # A server that read ahead would use this time to do so.
        assert api.get("dags")["total_entries"] == 1
        while piece := reply.read(1 << 20):
            received += len(piece)
    assert received == tail["size"]
    with open(f"/proc/{home.service.pid}/status") as status:
        peak_kilobytes = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak_kilobytes < 100_000


def test_schemathesis_finds_no_server_error(home):
    """Set ETESIAN_FUZZ_EXAMPLES for a longer search."""
    write_dag(home, "job", daily(1), 'step("work")')
    api = serve(home, "job")
    [run] = home.finished_runs("job")
    real = {"dag_id": "job", "dag_run_id": run["run_id"], "task_id": "work"}
    # Deleting these would leave the rest nothing to find, and the two streams never end.
    left_out = ["logout", "delete_dag", "delete_dag_run", "stream_events", "wait_dag_run_until_finished"]
    settings = home.out / "schemathesis.toml"
    settings.write_text("[parameters]\n" + "".join(f'"path.{name}" = "{value}"\n' for name, value in real.items()))
    examples = os.environ.get("ETESIAN_FUZZ_EXAMPLES", "3")
    result = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "--config-file", settings, "run", f"{home.url}/openapi.json"),
            *("--header", f"Authorization: Bearer {api.token}", "--phases", "fuzzing", "--max-examples", examples),
            *("--checks", "not_a_server_error,status_code_conformance,response_schema_conformance"),
            *("--seed", os.environ.get("ETESIAN_SEED", "1"), "--suppress-health-check", "all", "--no-shrink"),
            *(word for name in left_out for word in ("--exclude-operation-id", name)),
        ],
        cwd=home.out,
        env=os.environ | {"NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-8000:] + result.stderr[-2000:] + home.service_log.read_text()[-2000:]
    assert api.get("monitor/health")["scheduler"]["status"] == "healthy"
