"""The same task, once as the engine runs it and once in Python, must end the same way."""

import json

import pytest

URIS = [
    *(
        "postgresql://me:p%40ss@DB.example:5433/sales?sslmode=require&n=3",
        "mysql://root:@h/db",
        "mysql://:pw@h",
        "a://",
    ),
    *(
        "a://@h",
        "a://h:0",
        "a://h:",
        "a://h:+5",
        "a://h: 5",
        "a://u:a@b@[::1]:1/0",
        "a://[h]",
        "a://h/%ff",
        "a://H%41B",
    ),
    *("a://%2Ftmp%2FSock:5", "a://ÄB/é", "http://https://u:p@H:1/x", "http://https://", "a://h?", "a://h?&", "a://h?a"),
    *("a://h?a=1&a=2", "a://h?a=NaN&b=1e400&c=1.0&d=%C3%A9&e=1E2&f=-0", "a://h?__extra__=", "a://h?__extra__=%7B%7D"),
    *(
        "a://h?__extra__=%7B%7D&__extra__=%7B%22a%22:1%7D",
        "a://h/s#f?q=1",
        "a://h\t/s",
        "A-b://h",
        "a://h//s/",
        "h",
        " ",
    ),
    *("a://h?a=%ff", "a://h?a=+1", "a://h?a=99999999999999999999", "a://h?=1", "a://u:%00@h", "a://h/s;p", "a://h\x1f"),
]
OBJECTS = [
    {"conn_type": "postgresql", "host": "h", "login": "u", "password": "p", "port": 1, "extra": {"a": [1, "é"]}},
    *({"password": ""}, {"login": ""}, {"password": 12}, {"login": True}, {"host": 1.50}, {"conn_type": ""}, {}),
    *({"port": 0}, {"port": "0"}, {"port": " 7 "}, {"port": 1.0}, {"port": ""}, {"port": None}, {"conn_type": "A-b"}),
    *({"extra": {}}, {"extra": ""}, {"extra": "{}"}, {"extra": []}, {"extra": {"a": 1e22}}, {"extra_dejson": {"a": 1}}),
    *({"uri": "a://u:p@h"}, {"uri": "a://h?n=1"}, {"uri": ""}, {"uri": 1}, {"conn_id": "other"}, {"description": "d"}),
]
CONNECTIONS = [*URIS, *map(json.dumps, OBJECTS)]
FIELDS = ("conn_id", "conn_type", "description", "host", "login", "password", "schema", "port", "extra", "extra_dejson")
VARIABLES = ["", " ", "null", "0", '""', "{}", "text", "a\r\nb\n", '{"a": 1, "a": 2}', "1E2", "-0", '{"__var": 1}']
READINGS = ["var.value.NAME", "var.json.NAME", "var.value.get('NAME', 7)", "var.json.get('NAME', 7)"]

PAIRS = """
import json, os
from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("pairs", schedule=None), open(os.environ["OUT"] + "/expressions") as file:
    for number, expression in enumerate(json.load(file)):
        for path, start in (("native", ""), ("python", "{% if 1 %}{% endif %}")):
            BashOperator(
                task_id=f"{path}{number}",
                bash_command='printf %s "$TEXT" > $OUT/$NAME; readlink /proc/$PPID/exe > $OUT/by-$NAME',
                env={"TEXT": start + "{{ [" + expression + "] }}", "NAME": f"{path}{number}"},
                append_env=True,
            )
"""


def compare(home, expressions):
    """What each gave natively, or None where it fails. They must all agree, and the first must really be native."""
    (home.out / "expressions").write_text(json.dumps(list(expressions.values())))
    home.write("pairs.py", PAIRS)
    home.run("dags", "test", "pairs", status=None, timeout=180)
    native, python = (
        {case: "\n".join(home.lines(f"{path}{number}")) or None for number, case in enumerate(expressions)}
        for path in ("native", "python")
    )
    differences = [f"{case!r}: {native[case]} but {python[case]}" for case in native if native[case] != python[case]]
    assert not differences, "\n".join(differences)
    assert home.lines("by-native0")[0].endswith("etesian")
    assert not home.lines("by-python0")[0].endswith("etesian")
    return native


@pytest.mark.parametrize("dialect", [2, 3])
def test_a_connection_in_the_environment_is_the_same(home, dialect):
    home.env["AIRFLOW__ETESIAN__DIALECT"] = str(dialect)
    home.env |= {f"AIRFLOW_CONN_C{number}": text for number, text in enumerate(CONNECTIONS)}
    each = ", ".join(f"conn.NAME.{field}" for field in FIELDS)
    found = compare(home, {text: each.replace("NAME", f"c{number}") for number, text in enumerate(CONNECTIONS)})
    # Airflow 2 keeps no empty password.
    password = {2: "None", 3: "''"}[dialect]
    assert f"'root', {password}, 'db'" in found["mysql://root:@h/db"]
    assert found['{"password": ""}'].split(", ")[5] == password


def test_a_variable_is_the_same(home):
    (home.out / "stored.json").write_text(json.dumps({f"s{number}": text for number, text in enumerate(VARIABLES)}))
    home.run("variables", "import", home.out / "stored.json")
    home.env |= {f"AIRFLOW_VAR_E{number}": text for number, text in enumerate(VARIABLES)}
    home.env |= {"AIRFLOW_VAR_É": "upper", "AIRFLOW_VAR_é": "lower"}
    cases = {
        (reading, source, text): reading.replace("NAME", f"{source}{number}")
        for number, text in enumerate(VARIABLES)
        for reading in READINGS
        for source in ("se" if number < 3 else "s")
    }
    found = compare(home, cases | {key: f"var.value.get('{key}', 7)" for key in ("é", "")})
    assert found["var.value.get('NAME', 7)", "s", ""] == found["var.value.get('NAME', 7)", "e", ""] == "['']"
    assert found["é"] == "['upper']"


@pytest.mark.parametrize(
    ("statement", "text", "expected"),
    [
        ("pendulum.week_starts_at(pendulum.SUNDAY)", "{{ logical_date.start_of('week') | ds }}", "2024-03-03"),
        ("pendulum.set_locale('de')", "{{ logical_date.format('MMMM') }}", "März"),
        ("os.umask(0o077)", "$(umask)", "0077"),
        ("jinja2.defaults.DEFAULT_NAMESPACE['team'] = 'sales'", "{{ team | default('none') }}", "sales"),
    ],
)
def test_what_an_import_sets_up_reaches_a_bash_task(home, statement, text, expected):
    source = f"""
        import jinja2, os, pendulum
        from airflow import DAG
        from airflow.operators.bash import BashOperator

        {statement}
        with DAG("set_up", schedule=None):
            BashOperator(task_id="say", bash_command={f'echo "{text}" > $OUT/said'!r})
    """
    home.write("set_up.py", source)
    home.run("dags", "test", "set_up", "2024-03-05")
    assert home.lines("said") == [expected]
