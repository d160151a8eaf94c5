"""Variables, Connections and pools, with their files."""

import json

import pytest

URI = "postgres://reader:p%40ss%2Fword@db.invalid:5433/sales?sslmode=require"


@pytest.mark.parametrize("value", ["", "[a,b]", "{}", "-5", "-x y", "'; DROP TABLE variable; --", "売上\n2", "++"])
def test_a_variable_is_kept_as_typed(home, value):
    home.run("variables", "set", "key", value)
    assert home.run("variables", "get", "key").stdout == value + "\n"


def test_getting_and_deleting_variables(home):
    home.run("variables", "set", "limits", '{"on": true, "top": 12345678901234567890123}')
    assert home.run("variables", "get", "-j", "limits").stdout == "{'on': True, 'top': 12345678901234567890123}\n"
    assert home.run("variables", "get", "limits", env={"AIRFLOW_VAR_LIMITS": "none"}).stdout == "none\n"
    assert "did you mean 'limits'?" in home.run("variables", "get", "limit", status=1).stderr
    home.run("variables", "delete", "limits")
    assert home.run("variables", "get", "limits", "--default", "").stdout == "\n"
    assert home.rows("variables", "list") == []


def test_variables_survive_export_and_import(home):
    texts = {"word": "a", "version": "1.10", "quoted": '"a"', "count": "7", "nan": "NaN"}
    objects = {"list": [1, 2], "object": {"z": 1, "a": 10**30}, "lookalike": {"value": 1}}
    for key, value in (texts | {key: json.dumps(value) for key, value in objects.items()}).items():
        home.run("variables", "set", key, value, *(["--description", "a note"] if key == "word" else []))
    exported = home.run("variables", "export", "-").stdout
    assert json.loads(exported)["object"] == objects["object"]
    assert json.loads(exported)["word"] == {"value": "a", "description": "a note"}

    home.env["AIRFLOW_HOME"] = str(home.out)
    home.run("variables", "import", "-", input=exported)
    assert {key: home.run("variables", "get", key).stdout[:-1] for key in texts} == texts
    assert {key: home.run("variables", "get", key).stdout[:-1] for key in objects} == {
        key: json.dumps(value, indent=2) for key, value in objects.items()
    }


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.json", '\ufeff{\r\n"地域": "東京", "code": "007"}\r\n'),
        ("v.YAML", "\ufeff地域: 東京\r\ncode: 007\r\n"),
        (".env", "\ufeff# regions\r\n地域=東京\r\n\r\ncode=007\r\n"),
    ],
)
def test_variables_come_from_files_as_people_save_them(home, name, content):
    (home.out / name).write_bytes(content.encode())
    home.run("variables", "import", home.out / name)
    assert json.loads(home.run("variables", "export", "-").stdout) == {"地域": "東京", "code": "007"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.json", b'{"a": "1",\n"b": }', "v.json:2: error: not valid JSON"),
        ("v.yaml", b"a: 1\nb: [", "not valid YAML"),
        ("v.yaml", b"a: &a [*a]", "has no anchor that ends above it"),
        ("v.env", b"a=1\nb", "v.env:2: error: this line is not KEY=value"),
        ("v.env", "a=東京".encode("shift_jis"), "save it as UTF-8"),
        ("v.json", b'{"a": "1", "": "2"}', "key cannot be empty"),
        ("v.json", b"[1]", "must hold one object"),
    ],
)
def test_a_faulty_file_changes_nothing(home, name, content, message):
    (home.out / name).write_bytes(content)
    assert message in home.run("variables", "import", home.out / name, status=1).stderr
    assert home.rows("variables", "list") == []


def test_an_import_can_spare_existing_keys(home):
    home.run("variables", "set", "old", "kept")
    entries = '{"new": "1", "old": "replaced"}'
    assert "old" in home.run("variables", "import", "-", "-a", "fail", input=entries, status=1).stderr
    assert home.rows("variables", "list") == [{"key": "old"}]
    home.run("variables", "import", "-", "-a", "skip", input=entries)
    assert json.loads(home.run("variables", "export", "-").stdout) == {"new": 1, "old": "kept"}


def test_a_connection_can_be_given_in_three_ways(home):
    fields = {"host": "db.invalid", "port": "5433", "login": "reader", "password": "p@ss/word", "schema": "sales"}
    extra = {"sslmode": "require"}
    assert "word" not in home.run("connections", "add", "a", "--conn-uri", URI).stdout
    home.run("connections", "add", "b", "--conn-json", json.dumps({"conn_type": "postgres", **fields, "extra": extra}))
    flags = [f"--conn-{name}={value}" for name, value in fields.items()]
    home.run("connections", "add", "c", "--conn-type", "postgres", "--conn-extra", json.dumps(extra), *flags)
    rows = home.rows("connections", "list") + home.rows("connections", "get", "d", env={"AIRFLOW_CONN_D": URI})
    assert [(row["conn_id"], row["get_uri"], row["extra_dejson"]) for row in rows] == [(n, URI, extra) for n in "abcd"]
    assert fields.items() <= rows[0].items()


def test_a_connection_is_not_replaced_or_half_given(home):
    home.run("connections", "add", "sales", "--conn-uri", URI)
    for words, message in [
        (["add", "sales", "--conn-type", "http"], "already exists"),
        (["add", "x", "--conn-uri", URI, "--conn-host", "h"], "--conn-host cannot be combined with --conn-uri"),
        (["add", "x", "--conn-host", "h"], "has no type"),
        (["add", "x", "--conn-type", "http", "--conn-extra", "a=b"], "not valid JSON"),
        (["add", "x y", "--conn-type", "http"], "cannot be a Connection's id"),
        (["delete", "sale"], "did you mean 'sales'?"),
    ]:
        assert message in home.run("connections", *words, status=1).stderr
    assert [row["get_uri"] for row in home.rows("connections", "list")] == [URI]


@pytest.mark.parametrize("words", ["c.json", "c.yaml", "c.env", "c.env --serialization-format json"])
def test_connections_survive_export_and_import(home, words):
    home.run("connections", "add", "sales", "--conn-uri", URI)
    home.run("connections", "add", "api", "--conn-uri", "http://:007@api.invalid/?__extra__=%7B%22n%22%3A+%2230%22%7D")
    before = home.rows("connections", "list")
    home.run("connections", "export", *words.split())
    file = home.path / words.split()[0]
    assert file.stat().st_mode & 0o077 == 0
    home.run("connections", "delete", "api")
    assert "Could not import connection sales" in home.run("connections", "import", file).stdout
    assert home.rows("connections", "list") == before
    assert "Imported connection sales" in home.run("connections", "import", file, "--overwrite").stdout
    assert home.rows("connections", "list") == before


@pytest.mark.parametrize("service", ["up", "down"])
def test_pools(home, service):
    if service == "up":
        home.start()
    home.run("pools", "set", "warehouse", -1, "no limit", "--include-deferred")
    exported = home.run("pools", "export", "-").stdout
    assert json.loads(exported)["warehouse"] == {"slots": -1, "description": "no limit", "include_deferred": True}
    home.run("pools", "delete", "warehouse")
    home.run("pools", "delete", "default_pool", status=1)
    assert "'b'" in home.run("pools", "import", "-", input='{"a": {"slots": 1}, "b": 2}', status=1).stderr
    assert [row["pool"] for row in home.rows("pools", "list")] == ["default_pool"]
    home.run("pools", "import", "-", input=exported)
    assert home.rows("pools", "get", "warehouse")[0]["slots"] == "-1"
    assert "did you mean 'warehouse'?" in home.run("pools", "get", "warehose", status=1).stderr


def test_airflow_2s_variables_are_never_taken_for_described_ones(home):
    home.env["AIRFLOW__ETESIAN__DIALECT"] = "2"
    entries = {"price": {"value": 10, "description": "yen"}}
    home.run("variables", "import", "-", input=json.dumps(entries))
    assert json.loads(home.run("variables", "get", "price").stdout) == entries["price"]
    assert json.loads(home.run("variables", "export", "-").stdout) == entries
