"""What the tests of YAML DAGs share."""

import contextlib
import json
import shutil
import sqlite3


def take_python_away(home):
    """Leaves the home an engine with no Python beside it, and a PATH that has only Bash."""
    tools = home.path / "tools"
    tools.mkdir()
    shutil.copy(home.cli, tools / "etesian")
    (tools / "bash").symlink_to(shutil.which("bash"))
    home.cli = tools / "etesian"
    home.env["PATH"] = str(tools)


def documents(home):
    """Loads the folder, and gives each active DAG's document."""
    home.run("dags", "reserialize", status=None)
    query = "SELECT document FROM dag JOIN dag_version USING (dag_id, version) WHERE is_active"
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database:
        found = [json.loads(text) for (text,) in database.execute(query)]
    return {document["dag_id"]: document for document in found}


def faults(home, kind="errors"):
    """The stored errors or warnings, each as "file:line: cause; fix"."""
    with contextlib.closing(sqlite3.connect(home.path / "etesian.db")) as database:
        found = [each for (text,) in database.execute(f"SELECT {kind} FROM dag_file") for each in json.loads(text)]
    folder = f"{home.dags}/"
    return sorted(
        f"{each['file']}:{each['line']}: {each['cause']}; {each['fix']}".replace(folder, "") for each in found
    )


def edges(document):
    return {task["task_id"]: task.get("upstream", []) for task in document["tasks"]}
