"""The state stores of tasks and assets: from tasks, through the API, in backends, and as they are cleaned."""

import json
from datetime import datetime, timedelta

from api_kit import Api
from service_kit import expect_all_succeed, start, write_dag

KEEPER = """
    from airflow.sdk import NEVER_EXPIRE, BaseOperator, ResumableJobMixin, Variable, task

    orders = Asset("orders", "s3://shop/orders")

    @task(retries=1, retry_delay=0, outlets=[orders])
    def load(task_state_store, asset_state_store, ti):
        tries = task_state_store.get("tries", []) + [ti.try_number]
        task_state_store.set("tries", tries, retention=NEVER_EXPIRE)
        assert len(tries) > 1, "the first try fails"
        task_state_store.set("brief", {"big": 2**70}, retention=timedelta(seconds=-1))
        task_state_store.set("usual/é", False)
        task_state_store.set("gone", 1)
        task_state_store.delete("gone")
        asset_state_store.set("mark", asset_state_store[Asset.ref(name="orders")].get("mark", 0) + 1)
        note("seen", json.dumps([tries, task_state_store.get("gone"), asset_state_store[orders].get("mark")]))

    @task
    def each(item, task_state_store):
        task_state_store.set("item", item + task_state_store.get("item", 0))

    import json
    load() >> each.expand(item=[10, 20])
"""

BACKEND = """
    import json, os, pathlib
    from airflow.sdk.state import BaseStoreBackend, TaskScope

    def folder(scope):
        name = f"{scope.task_id}{scope.map_index}" if isinstance(scope, TaskScope) else scope.name
        path = pathlib.Path(os.environ["OUT"], "state", name)
        path.mkdir(parents=True, exist_ok=True)
        return path

    class Files(BaseStoreBackend):
        def file(self, scope, key):
            return folder(scope) / key.replace("/", "_")

        def get(self, scope, key, *, session=None):
            return self.file(scope, key).read_text() if self.file(scope, key).exists() else None

        def set(self, scope, key, value, *, expires_at=None, session=None):
            self.file(scope, key).write_text(value)

        def delete(self, scope, key, *, session=None):
            self.file(scope, key).unlink()

        def clear(self, scope, *, all_map_indices=False, session=None):
            for file in folder(scope).iterdir():
                file.unlink()

        aget = aset = adelete = aclear = None

        def serialize_task_state_store_to_ref(self, *, value, key, scope):
            self.set(scope, key, json.dumps(value))
            return str(self.file(scope, key))

        def deserialize_task_state_store_from_ref(self, stored):
            return json.loads(pathlib.Path(stored).read_text())

        serialize_asset_state_store_to_ref = serialize_task_state_store_to_ref
        deserialize_asset_state_store_from_ref = deserialize_task_state_store_from_ref
"""
LOAD = "dags/d/dagRuns/r/taskInstances/load/state-store"
EACH = "dags/d/dagRuns/r/taskInstances/each/state-store"


def run_keeper(home, **environment):
    home.env |= environment
    write_dag(home, "d", body=KEEPER)
    start(home, "d")
    api = Api(home)
    assert api.finished(api.trigger("d")) == "success"
    assert seen(home) == [[[1, 2], None, 1]]
    return api


def seen(home):
    return [json.loads(line) for line in home.lines("seen")]


def values(api, path, **query):
    [entries] = [member for member in api.get(path, **query).values() if isinstance(member, list)]
    return {entry["key"]: entry["value"] for entry in entries}


def state_of_asset(api):
    return f"assets/{api.get('assets', only_active=False)['assets'][0]['id']}/state-store"


def test_a_tasks_state_outlasts_retries_and_clears_and_an_assets_outlasts_runs(home):
    api = run_keeper(home, AIRFLOW__STATE_STORE__DEFAULT_RETENTION_DAYS="2")
    assert values(api, LOAD) == {"brief": {"big": 2**70}, "tries": [1, 2], "usual/é": False}
    assert api.get(f"{LOAD}/tries")["expires_at"] is None
    usual = api.get(f"{LOAD}/usual/%C3%A9")
    expires_at, updated_at = (datetime.fromisoformat(usual[name]) for name in ("expires_at", "updated_at"))
    assert round((expires_at - updated_at) / timedelta(days=1)) == 2
    writer = {"kind": "task", "dag_id": "d", "run_id": "r", "task_id": "load", "map_index": -1}
    assert api.get(f"{state_of_asset(api)}/mark")["last_updated_by"] == writer

    home.run("tasks", "clear", "d", "--run-id", "r", "--yes")
    assert api.finished("dags/d/dagRuns/r") == "success"
    assert [values(api, EACH, map_index=index) for index in (0, 1)] == [{"item": 20}, {"item": 40}]
    assert api.finished(api.trigger("d", "next")) == "success"
    assert seen(home)[1:] == [[[1, 2, 3], None, 2], [[1, 2], None, 3]]

    one_by_one = {"AIRFLOW__STATE_STORE__STATE_CLEANUP_BATCH_SIZE": "1"}
    assert "d r load: brief" in home.run("state-store", "clean", "--dry-run").stdout
    assert home.run("state-store", "clean", env=one_by_one).stdout == "Deleted 2 expired keys\n"
    assert list(values(api, LOAD)) == ["tries", "usual/é"]
    clean = "db", "clean", "--clean-before-timestamp", "2999-01-01", "--yes"
    assert "Deleted 0 runs and 6 state keys" in home.run(*clean, "-t", "task_state_store,asset_state_store").stdout
    assert (values(api, LOAD), values(api, state_of_asset(api))) == ({"tries": [1, 2, 3]}, {"mark": 3})
    api.delete("dags/d/dagRuns/r")
    assert values(api, LOAD) == {}

    (home.dags / "d.py").unlink()
    home.until(lambda: not api.get("assets")["assets"])
    api.delete("dags/d")
    assert (values(api, LOAD.replace("/r/", "/next/")), values(api, state_of_asset(api))) == ({}, {"mark": 3})
    home.run(*clean)
    assert values(api, state_of_asset(api)) == {}


def test_the_api_changes_state(home):
    api = run_keeper(home, AIRFLOW__STATE_STORE__MAX_VALUE_STORAGE_BYTES="50")
    api.put(f"{LOAD}/a", {"value": [1], "expires_at": "2999-01-01T00:00:00Z"}, status=204)
    api.patch(f"{LOAD}/a", {"value": {"b": None}}, status=200)
    entry = api.get(f"{LOAD}/a")
    assert (entry["value"], entry["expires_at"][:10]) == ({"b": None}, "2999-01-01")
    for given, expires in ({"expires_at": None}, False), ({"expires_at": "default"}, True), ({}, True):
        api.put(f"{LOAD}/a", {"value": 0, **given})
        assert bool(api.get(f"{LOAD}/a")["expires_at"]) == expires, given
    for body in {"value": None}, {}, {"value": "x" * 50}, {"value": 1, "expires_at": "soon"}:
        api.put(f"{LOAD}/a", body, status=422)
    api.put(f"{LOAD}/{'k' * 513}", {"value": 1}, status=422)
    api.patch(f"{LOAD}/absent", {"value": 1}, status=404)
    api.put(f"{EACH}/a", {"value": 1}, status=404)
    api.delete(f"{LOAD}/a", status=204)
    api.get(f"{LOAD}/a", status=404)
    assert api.get(LOAD, limit=1, offset=1)["task_state_store"][0]["key"] == "tries"
    api.delete(EACH, map_index=0)
    assert [values(api, EACH, map_index=index) for index in (0, 1)] == [{}, {"item": 20}]
    api.delete(EACH, all_map_indices=True)
    assert (values(api, EACH, map_index=1), len(values(api, LOAD))) == ({}, 3)

    asset = state_of_asset(api)
    api.put(f"{asset}/mark", {"value": 41}, status=204)
    assert api.get(f"{asset}/mark")["last_updated_by"]["kind"] == "api"
    assert api.finished(api.trigger("d", "next")) == "success"
    assert seen(home)[-1][-1] == 42
    api.put(f"{asset}/other", {"value": 1})
    api.delete(f"{asset}/mark")
    assert values(api, asset) == {"other": 1}
    api.delete(asset)
    assert values(api, asset) == {}
    api.get("assets/99/state-store", status=404)


def test_the_workers_backend_keeps_the_values_and_success_can_clear_both(home):
    home.write("backends.py", BACKEND)
    settings = {
        "AIRFLOW__WORKERS__STATE_STORE_BACKEND": "backends.Files",
        "AIRFLOW__STATE_STORE__CLEAR_ON_SUCCESS": "1",
    }
    api = run_keeper(home, **settings)
    mark = home.out / "state/orders/mark"
    assert values(api, state_of_asset(api)) == {"mark": {"__airflow_state_ref__": str(mark)}}
    assert (values(api, LOAD), list(home.out.glob("state/*/*"))) == ({}, [mark])


def test_a_backend_can_keep_all_the_state(home):
    home.write("backends.py", BACKEND)
    api = run_keeper(home, AIRFLOW__STATE_STORE__BACKEND="backends.Files")
    assert (home.out / "state/load-1/tries").read_text() == "[1, 2]"
    assert (values(api, LOAD), values(api, state_of_asset(api))) == ({}, {})
    assert "backends.Files" in home.run("state-store", "clean").stdout


def test_a_retry_goes_on_with_the_job_that_was_submitted_and_secrets_stay_masked(home):
    body = """
    from airflow.sdk import BaseOperator, ResumableJobMixin, Variable

    class Job(ResumableJobMixin, BaseOperator):
        def execute(self, context):
            return self.execute_resumable(context)

        def submit_job(self, context):
            note("submitted", self.task_id)
            return Variable.get("job_password")

        def poll_until_complete(self, external_id, context):
            assert context["ti"].try_number > 1

        get_job_status = lambda self, external_id, context: "RUNNING"
        is_job_active = lambda self, status: status == "RUNNING"
        is_job_succeeded = get_job_result = lambda self, *_: None

    Job(task_id="kept", retries=1, retry_delay=0)
    Job(task_id="fresh", retries=1, retry_delay=0, default_args={"durable": False})
    """
    write_dag(home, "d", body=body)
    home.run("variables", "set", "job_password", "hunter-two")
    output = home.run("dags", "test", "d")
    assert sorted(home.lines("submitted")) == ["fresh", "fresh", "kept"]
    assert "Reconnecting to job ***" in output.stdout + output.stderr


def test_what_is_not_plain_json_is_refused_and_a_tasks_test_stores_nothing(home):
    body = """
    from airflow.sdk import task

    @task(inlets=[Asset("a"), Asset("b")])
    def t(task_state_store, asset_state_store):
        bad = [("k", None), ("k", (1,)), ("k", {1: 2}), ("k", float("nan")), ("k", JANUARY), ("", 1), ("k" * 513, 1)]
        calls = [lambda pair=pair: task_state_store.set(*pair) for pair in bad]
        for call in *calls, lambda: asset_state_store.get("k"), lambda: asset_state_store[Asset("c")]:
            try:
                call()
            except Exception as error:
                note("errors", type(error).__name__)
        task_state_store.set("k", task_state_store.get("k", 0) + 1)
        note("seen", str(task_state_store.get("k")))
        task_state_store.clear()
        note("seen", str(task_state_store.get("k", 0)))
        task_state_store.set("k", 5)
    t()
    """
    write_dag(home, "d", body=body)
    for _ in range(2):
        home.run("tasks", "test", "d", "t", "2024-01-01")
    assert (home.lines("errors"), seen(home)) == (2 * (8 * ["ValueError"] + ["KeyError"]), [1, 0, 1, 0])


def test_a_worker_reaches_both_stores_and_its_retry_policy_decides(home, cluster):
    policy = """
    from airflow.sdk import ExceptionRetryPolicy, RetryRule
    keeper = load.override(task_id="patient", retry_delay=3600, outlets=[Asset("other")],
                           retry_policy=ExceptionRetryPolicy([RetryRule(AssertionError, retry_delay=timedelta(0))]))
    keeper()
    """
    write_dag(home, "d", body=KEEPER.replace('[Asset.ref(name="orders")]', "").replace("[orders].get", ".get") + policy)
    cluster.use_celery()
    cluster.start("api", "api-server", until="http://")
    cluster.scheduler("scheduler")
    cluster.worker("worker")
    home.until(lambda: home.run("dags", "trigger", "d", status=None).returncode == 0)
    expect_all_succeed(home, "d")
    assert seen(home) == 2 * [[[1, 2], None, 1]]
