"""The table of settings: each refusal holds and stops no more than it must, and the docs and the tests cover it.

`ETESIAN_RECORD=1 pytest tests/e2e/test_settings.py -k page` writes docs/airflow-settings.md again.
"""

import itertools
import os
import re

import pytest
from conftest import REPOSITORY
from service_kit import start, write_dag

PAGE = REPOSITORY / "docs/airflow-settings.md"
# A command for each thing that a refusal can stop, from the least to the most.
COMMANDS = {
    "nothing": ("python", "-c", "from airflow.configuration import conf; conf.get('core', 'executor')"),
    "loading": ("check",),
    "the home": ("variables", "list"),
    "tasks": ("tasks", "test", "d", "work"),
    "the service": ("scheduler",),
    "the server": ("api-server", "-p", "0"),
}
# A value to refuse, where other text would be malformed or would pass.
VALUES = {"dag_bundle_config_list": "[]", "config_file": __file__}


@pytest.fixture
def table(home):
    return home.rows("config", "describe")


def having(support, table):
    return [row for row in table if row["support"] == support]


def variable(row):
    return f"AIRFLOW__{row['section']}__{row['key']}".upper()


def value_to_refuse(row):
    return VALUES.get(row["key"]) or {"True": "False", "False": "True"}.get(row["accepted"], "ours")


def test_every_refused_setting_is_named_under_each_of_its_names(home, table):
    refused = {f"[{row['section']}] {row['key']}": row for row in having("refused", table)}
    later = {f"[{row['section']}] {row['key']}": row["detail"] for row in having("renamed", table)}
    while refused:
        sections = {}
        for name, row in refused.items():
            section, key = name.split()
            sections.setdefault(section, [section]).append(f"{key} = {value_to_refuse(row)}")
        (home.path / "airflow.cfg").write_text("\n".join(itertools.chain(*sections.values())))
        said = home.run("celery", "worker", status=1).stderr + home.run("config", "lint", status=1).stderr
        wanted = [__file__ if row["key"] == "config_file" else f"error: {name} " for name, row in refused.items()]
        assert [words for words in wanted if words not in said] == []
        refused = {earlier: refused[name] for earlier, name in later.items() if name in refused}
        # `celery worker` would start if only the server were stopped.
        home.env["AIRFLOW__CELERY__POOL"] = "solo"


def test_the_values_that_are_listed_as_accepted_are(home, table):
    choices = {variable(row): row["accepted"].split("|") for row in having("refused", table)}
    for index in range(max(map(len, choices.values()))):
        home.run("config", "lint", env={name: values[index % len(values)] for name, values in choices.items()})


@pytest.mark.parametrize("stopped", [name for name in COMMANDS if name != "nothing"])
def test_a_refusal_stops_only_what_needs_it(home, table, stopped):
    write_dag(home, "d")
    rows = [row for row in having("refused", table) if row["stops"] == stopped and row["key"] != "config_file"]
    home.env |= {variable(row): value_to_refuse(row) for row in rows}
    said = home.run(*COMMANDS[stopped], status=1).stderr
    assert [row for row in rows if variable(row) not in said] == []
    for lesser in itertools.takewhile(lambda name: name != stopped, COMMANDS):
        if lesser != "the service":
            home.run(*COMMANDS[lesser])


def test_a_production_file_lets_dags_be_checked_and_tested(home):
    write_dag(home, "d")
    (home.path / "airflow.cfg").write_text(
        "[core]\nexecutor = KubernetesExecutor\nfernet_key_secret = key\n[logging]\nremote_logging = True\n"
        '[database]\nsql_alchemy_conn = mysql://u:hunter2@db/a\nsql_alchemy_engine_args = {"password": "hunter2"}\n'
        "[dag_processor]\ndag_bundle_config_list = []"
    )
    home.env = {name: value for name, value in home.env.items() if "SQL_ALCHEMY" not in name}
    home.run("check", home.dags)
    script = "from airflow.models import DagBag, Variable; print(DagBag().dag_ids, Variable.get('a'))"
    assert home.run("python", "-c", script, env={"AIRFLOW_VAR_A": "given"}).stdout == "['d'] given\n"
    assert "names a mysql database" in home.run("python", "-c", script, status=1).stderr
    said = home.run("standalone", status=1).stderr
    assert (said.count("error: "), "hunter2" in said) == (6, False)
    assert not list(home.path.glob("*.db"))


def test_a_command_or_a_secret_gives_no_way_round(home):
    by_command = {"AIRFLOW__DATABASE__SQL_ALCHEMY_ENGINE_ARGS_CMD": "echo ours"}
    assert "sql_alchemy_engine_args_cmd" in home.run("config", "lint", env=by_command, status=1).stderr
    by_secret = {"AIRFLOW__SMTP__SMTP_PASSWORD_SECRET": "mail"}
    assert "cannot come from a secrets backend" in home.run("config", "lint", env=by_secret, status=1).stderr
    home.run(
        "config", "lint", env={"AIRFLOW__API__SECRET_KEY_SECRET": "x", "AIRFLOW__SMTP__SMTP_PASSWORD_CMD": "false"}
    )


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("APP_THEME = 'slate.css'  # dark", None),
        ("AUTH_TYPE = AUTH_LDAP", "AUTH_TYPE"),
        ("AUTH_LDAP_BIND_PASSWORD = 'hunter2'", "AUTH_LDAP_BIND_PASSWORD"),
        ("APP_NAME = 'a'; AUTH_ROLE_PUBLIC = 'Admin'", "APP_NAME"),
        ("from company.sso import *", "from company.sso import *"),
    ],
)
def test_a_webserver_config_that_changes_signing_in_is_refused(home, line, named):
    (home.path / "webserver_config.py").write_text(f'"""Ours,\nAUTH_TYPE."""\nimport os\nAUTH_TYPE = AUTH_DB\n{line}\n')
    said = home.run("config", "lint", status=1 if named else 0).stderr
    assert (f"webserver_config.py:5: error: '{named}'" in said, "hunter2" in said) == (bool(named), False)
    simple = "airflow.api_fastapi.auth.managers.simple.simple_auth_manager.SimpleAuthManager"
    home.run("config", "lint", env={"AIRFLOW__CORE__AUTH_MANAGER": simple})
    home.run("config", "lint", env={"AIRFLOW__FAB__CONFIG_FILE": "/dev/null"})


def test_a_plugins_middleware_is_named(home):
    (home.path / "plugins").mkdir()
    (home.path / "plugins/gate.py").write_text(
        "from airflow.plugins_manager import AirflowPlugin\n"
        "class Gate(AirflowPlugin):\n    name = 'gate'\n    fastapi_root_middlewares = [{'name': 'office only'}]"
    )
    home.start()
    home.until(lambda: "fastapi_root_middlewares of the plugin 'gate'" in home.service_log.read_text())


def test_celerys_settings_matter_only_with_celery(home):
    write_dag(home, "d")
    home.env["AIRFLOW__CELERY__WORKER_AUTOSCALE"] = "8,2"
    start(home, "d")
    assert (
        "worker_autoscale" in home.run("scheduler", env={"AIRFLOW__CORE__EXECUTOR": "CeleryExecutor"}, status=1).stderr
    )


def test_every_setting_that_works_has_a_test_and_is_in_the_manual(table):
    files = [*REPOSITORY.glob("tests/e2e/*.py"), *REPOSITORY.glob("tests/python/**/*.py")]
    tested = {name for file in files if str(file) != __file__ for name in re.findall(r"AIRFLOW__\w+", file.read_text())}
    assert [variable(row) for row in having("works", table) if variable(row) not in tested] == []
    words = set(re.findall(r"\w+", (REPOSITORY / "docs/settings.md").read_text()))
    assert [row["key"] for row in having("works", table) if row["key"] not in words] == []


def grouped(rows, *columns):
    """One line of a table for the keys of a section that have the same columns."""
    groups = {}
    for row in rows:
        groups.setdefault((row["section"], *(column(row) for column in columns)), []).append(row["key"])
    for (section, *cells), keys in groups.items():
        yield f"| `[{section}] {'`, `'.join(keys)}` | {' | '.join(cells)} |\n"


def accepted(row):
    if row["key"] in VALUES:
        return "as Airflow generates it"
    values = [re.sub(r"^airflow\..*\.", "", value) for value in row["accepted"].split("|")]
    return ", ".join(f"`{value}`" if value else "empty" for value in dict.fromkeys(values))


def present_name(row):
    return f"`{row['detail'].removesuffix(' ' + row['key'])}`"


def test_the_page_is_the_table(table):
    def detail(row):
        return row["detail"]

    bodies = iter(
        [
            grouped(having("refused", table), accepted, lambda row: row["stops"], detail),
            grouped(having("no effect", table), detail),
            grouped(having("renamed", table), present_name),
        ]
    )
    page = re.sub(r"(?m)(^\|---.*\n)(\| `\[.*\n)+", lambda found: found[1] + "".join(next(bodies)), PAGE.read_text())
    assert next(bodies, None) is None
    if os.environ.get("ETESIAN_RECORD"):
        PAGE.write_text(page)
    assert PAGE.read_text() == page
