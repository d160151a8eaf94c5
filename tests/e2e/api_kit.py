"""A client for the tests of the REST API. It checks every reply against our description, and against Airflow's."""

import functools
import http.client
import json
import re
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import jsonschema

import yaml

# `./dev test` installs the package that holds it.
AIRFLOW_DESCRIPTION = (
    Path(__file__).resolve().parents[2]
    / "build/airflow-api/airflow/api_fastapi/core_api/openapi/v2-rest-api-generated.yaml"
)


@functools.cache
def airflow_description():
    if not AIRFLOW_DESCRIPTION.exists():
        return {"paths": {}}
    description = yaml.load(AIRFLOW_DESCRIPTION.read_text(encoding="utf-8"), yaml.CSafeLoader)
    # A task instance fits both of its choices, so Airflow's own replies fail this `oneOf`.
    cleared = description["components"]["schemas"]["ClearTaskInstanceCollectionResponse"]["properties"]
    cleared["task_instances"]["items"]["anyOf"] = cleared["task_instances"]["items"].pop("oneOf")
    return description


def admin_password(home):
    return (home.path / "standalone_admin_password.txt").read_text()


def send(url, method, target, body=None, headers=None):
    """One request, with nothing added. The reply's `data` is its body."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    try:
        if body is not None and not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **(headers or {})}
        connection.request(method, target, body, headers or {})
        reply = connection.getresponse()
        reply.data = reply.read()
        return reply
    finally:
        connection.close()


def template_of(description, method, path):
    """The most literal of the description's paths that matches."""
    templates = [
        template
        for template, operations in description["paths"].items()
        if method.lower() in operations and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path)
    ]
    return min(templates, key=lambda template: [part.startswith("{") for part in template.split("/")], default=None)


def check_reply(description, template, method, status, value):
    responses = description["paths"].get(template, {}).get(method.lower(), {}).get("responses", {})
    if schema := responses.get(str(status), {}).get("content", {}).get("application/json", {}).get("schema"):
        validator = jsonschema.Draft202012Validator
        validator(
            {**schema, "components": description["components"]}, format_checker=validator.FORMAT_CHECKER
        ).validate(value)


class Api:
    """Paths are from /api/v2/ unless they start with a slash. Keyword arguments are the query."""

    def __init__(self, home, username="admin", password=None):
        self.home = home
        self.url = home.url
        reply = send(
            self.url, "POST", "/auth/token", {"username": username, "password": password or admin_password(home)}
        )
        assert reply.status == 201, reply.data
        self.token = json.loads(reply.data)["access_token"]
        self.headers = {"Authorization": f"Bearer {self.token}"}

    @functools.cached_property
    def description(self):
        return json.loads(send(self.url, "GET", "/openapi.json").data)

    def raw(self, method, path, body=None, headers=None, **query):
        path = path if path.startswith("/") else f"/api/v2/{path}"
        target = f"{path}?{urlencode(query, doseq=True)}" if query else path
        return send(self.url, method, target, body, self.headers | (headers or {}))

    def call(self, method, path, body=None, status=None, **query):
        """`status` is the one expected; by default, any success."""
        path = path if path.startswith("/") else f"/api/v2/{path}"
        reply = self.raw(method, path, body, **query)
        assert reply.status == status if status else reply.status < 300, (
            f"{method} {path}: {reply.status} {reply.data[:2000]}"
        )
        value = json.loads(reply.data) if reply.data else None
        template = template_of(self.description, method, path.partition("?")[0])
        for description in (self.description, airflow_description()):
            check_reply(description, template, method, reply.status, value)
        return value

    get = functools.partialmethod(call, "GET")
    post = functools.partialmethod(call, "POST")
    put = functools.partialmethod(call, "PUT")
    patch = functools.partialmethod(call, "PATCH")
    delete = functools.partialmethod(call, "DELETE")

    def wait_for_dags(self, *dag_ids):
        self.home.until(lambda: set(dag_ids) <= {dag["dag_id"] for dag in self.get("dags", limit=100)["dags"]})

    def trigger(self, dag_id, run_id="r", **body):
        """Returns the run's path."""
        self.wait_for_dags(dag_id)
        self.post(f"dags/{dag_id}/dagRuns", {"dag_run_id": run_id, "logical_date": None, **body})
        return f"dags/{dag_id}/dagRuns/{run_id}"

    def finished(self, run):
        """Waits for the run at this path to end, and returns its state."""
        return json.loads(self.raw("GET", f"{run}/wait", interval=0.05).data.splitlines()[-1])["state"]

    def states(self, run):
        """By task id, with the index after it if it is mapped."""
        return {label(row): row["state"] for row in self.get(f"{run}/taskInstances")["task_instances"]}


def label(instance):
    return instance["task_id"] + (f"[{instance['map_index']}]" if instance["map_index"] >= 0 else "")


def labels(reply):
    return [label(instance) for instance in reply["task_instances"]]
