"""Every setting and argument of the installed Airflow 2.11.2 and 3.3.2 works, is refused, or is listed with a reason.

That each class is true to its word is tested in tests/e2e/test_settings.py and tests/python/test_arguments.py.
"""

import importlib
import json
import os
import subprocess
from pathlib import Path

import pytest
from arguments_kit import arguments_of, is_listed, listed_under, rows_under
from conftest import Home

BUILD = Path(__file__).resolve().parents[2] / "build"
# The virtualenv, and the providers whose sections count.
RELEASES = {
    "2.11.2": (BUILD / "airflow-2-whole", ["celery", "fab"]),
    "3.3.2": (BUILD / "providers", ["celery", "fab", "standard"]),
}


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


def run_airflow(release, folder, program, *arguments):
    command = ["unshare", "--map-root-user", "--net", RELEASES[release][0] / "bin" / program, *arguments]
    env = {"PATH": os.defpath, "HOME": str(folder), "AIRFLOW_HOME": str(folder)}
    return subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module", params=RELEASES)
def surface(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("surface")
    script = Path(__file__).with_name("airflow_surface.py")
    run_airflow(request.param, folder, "python", script, folder / "found.json", *RELEASES[request.param][1])
    found = json.loads((folder / "found.json").read_text())
    assert found["version"] == request.param
    assert min(len(found["keys"]) / 300, len(found["renamed"]) / 30, len(found["classes"]) / 30) > 1
    return found


def test_every_setting_is_in_the_table(home, surface):
    table = {(row["section"], row["key"]): row for row in home.rows("config", "describe")}
    renamed = [(tuple(later), tuple(earlier)) for later, earlier in surface["renamed"]]
    names = {*map(tuple, surface["keys"]), *(name for pair in renamed for name in pair)}
    assert sorted(names - table.keys()) == []

    def present(name):
        row = table[name]
        return present(tuple(row["detail"][1:].split("] "))) if row["support"] == "renamed" else name

    assert [pair for pair in renamed if present(pair[0]) != present(pair[1])] == []


def test_every_credential_can_come_from_a_command(home, surface):
    for section, key in surface["sensitive"]:
        env = {f"AIRFLOW__{section}__{key}_CMD".upper(): "echo sqlite:///from-a-command"}
        assert home.run("config", "get-value", section, key, env=env).stdout == "sqlite:///from-a-command\n", key


@pytest.mark.parametrize("release", RELEASES)
def test_the_generated_files_are_accepted(home, release):
    run_airflow(release, home.path, "airflow", "config", "get-value", "core", "executor")
    assert "[celery]" in (home.path / "airflow.cfg").read_text()
    [template] = RELEASES[release][0].glob("lib/*/site-packages/airflow/config_templates/default_webserver_config.py")
    (home.path / "webserver_config.py").write_text(template.read_text())
    home.run("config", "lint")
    home.run("config", "lint", env={"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor", "AIRFLOW__CORE__AUTH_MANAGER": ""})


def test_every_argument_is_taken_or_refused(surface):
    import etesian

    etesian.activate()
    refused = listed_under("Refused")
    elsewhere = {name for names, _ in rows_under("Classes that are elsewhere") for name in names}
    missing = []
    for path, name, arguments in surface["classes"]:
        if name not in elsewhere:
            ours = getattr(importlib.import_module(path), name)
            lacked = set(arguments) - arguments_of(ours)
            missing += [f"{name}({argument})" for argument in lacked if not is_listed(ours, argument, refused)]
    assert missing == []
