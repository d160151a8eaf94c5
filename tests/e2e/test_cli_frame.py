"""Usage errors, output formats, settings and `etesian python`."""

import json
import re
import unicodedata

import pytest

import yaml


def test_version_and_help_need_no_valid_home(home):
    (home.path / "airflow.cfg").write_text("not a settings file")
    assert re.fullmatch(r"\d+\.\d+\.\d+\n", home.run("version").stdout)
    assert "variables" in home.run("--help").stdout
    assert "--only-failed" in home.run("tasks", "clear", "--help").stdout
    assert "airflow.cfg:1: error" in home.run("dags", "list", status=1).stderr


def test_every_listed_command_has_help(home):
    def listed(*group):
        return re.findall(r"^  (\S+)  ", home.run(*group, "--help").stdout.partition("Commands:")[2], re.MULTILINE)

    commands = [(group, name) for group in listed() if group != "python" for name in listed(group)]
    assert ("dags", "resume") in commands
    for command in commands:
        assert f"Usage: etesian {' '.join(command)}" in home.run(*command, "--help").stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Usage: etesian COMMAND"),
        ("dags", "list-runs"),
        ("dag list", "did you mean 'dags'?"),
        ("dags trigegr x", "did you mean 'trigger'?"),
        ("webserver", "see 'etesian standalone'"),
        ("dags list --ouput json", "did you mean '--output'?"),
        ("dags list -o xml", "must be one of table, json, yaml, plain"),
        ("dags list -o", "-o needs a value"),
        ("dags state only_one", "run is required"),
        ("variables get a b", "'b' is one more"),
        ("dags show x --imgcat", "does not support --imgcat"),
        ("dags backfill x -s 2024-01-01 -m", "does not support -m"),
        ("dags trigger x --conf [1]", "--conf is not a JSON object"),
        ("dags trigger x -l 01/02/2024", "--logical-date"),
        ("pools set p many", "slots is 'many'"),
    ],
)
def test_a_wrong_command_line_exits_with_2(home, words, message):
    result = home.run(*words.split(), status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_every_format_holds_the_same_rows(home):
    home.run("pools", "set", "売上", 3, "yes")
    rows = [
        {"pool": "default_pool", "slots": "128", "description": "Default pool", "include_deferred": "False"},
        {"pool": "売上", "slots": "3", "description": "yes", "include_deferred": "False"},
    ]
    assert json.loads(home.run("pools", "list", "--output=json").stdout) == rows
    assert yaml.safe_load(home.run("pools", "list", "-oyaml").stdout) == rows
    assert home.run("pools", "list", "-o", "plain").stdout.splitlines()[2].split() == ["売上", "3", "yes", "False"]

    def column_of_first_rule(line):
        return sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in re.split(r"[|+]", line)[0])

    assert [column_of_first_rule(line) for line in home.run("pools", "list").stdout.splitlines()] == [13] * 4


def test_an_empty_listing_is_still_valid_data(home):
    assert [home.run("variables", "list", "-o", form).stdout for form in ("json", "yaml", "plain")] == ["[]\n"] * 2 + [
        ""
    ]


def test_output_that_cannot_be_written_is_a_failure(home):
    with open("/dev/full", "wb") as full:
        assert home.spawn("variables", "export", "-", stdout=full).wait() == 1


def test_config_shows_what_is_in_force(home):
    (home.path / "airflow.cfg").write_bytes(
        b"\xef\xbb\xbf[core]\r\ndag_concurrency = 3\r\n[team]\r\nx = 5%%\r\n  more\r\n"
    )
    assert home.run("config", "get-value", "core", "max_active_tasks_per_dag").stdout == "3\n"
    assert (
        home.run("config", "get-value", "core", "parallelism", env={"AIRFLOW__CORE__PARALLELISM": "5"}).stdout == "5\n"
    )
    catchup = ("config", "get-value", "scheduler", "catchup_by_default")
    assert [home.run(*catchup, env={"AIRFLOW__ETESIAN__DIALECT": n}).stdout for n in "23"] == ["True\n", "False\n"]
    assert "did you mean 'parallelism'?" in home.run("config", "get-value", "core", "paralelism", status=1).stderr
    assert "# Source: airflow.cfg\nx = 5%%\n" in home.run("config", "list", "--section", "team", "-s").stdout

    listed = home.run("config", "list").stdout
    (home.path / "airflow.cfg").write_text(listed)
    assert home.run("config", "list").stdout == listed


def test_a_setting_that_would_change_results_stops_the_command(home):
    result = home.run("scheduler", env={"AIRFLOW__LINEAGE__BACKEND": "our.Lineage"}, status=1)
    assert "[lineage] backend (AIRFLOW__LINEAGE__BACKEND) is 'our.Lineage'" in result.stderr
    assert not (home.path / "etesian.db").exists()


def test_python_finds_our_airflow_and_the_home(home):
    home.run("variables", "set", "greeting", "hello")
    code = "import sys, airflow; from airflow.models import Variable; print(Variable.get('greeting'), *sys.argv[1:])"
    assert home.run("python", "-c", code, "--help", "a b").stdout == "hello --help a b\n"
    home.run("python", "-", input="raise SystemExit(7)", status=7)
