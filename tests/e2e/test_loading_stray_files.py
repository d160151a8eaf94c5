"""No file that looks like a DAG's is passed over in silence."""

import zipfile
from pathlib import Path

import pytest

YAML = "{name}:\n  tasks:\n    - {{task_id: t, operator: bash, bash_command: 'true'}}\n"
PYTHON = "from airflow import DAG\ndag = DAG('{name}', schedule=None)"


def loaded(home):
    """The ids of the DAGs, and the names of the files that have errors."""
    errors = home.rows("dags", "list-import-errors", status=None)
    return [row["dag_id"] for row in home.rows("dags", "list")], [Path(row["filepath"]).name for row in errors]


def test_an_extension_in_upper_case_is_reported(home):
    home.write("sales.YML", YAML.format(name="sales"))
    home.write("stock.PY", PYTHON.format(name="stock"))
    home.write("typed.CPP", "#include <etesian/etesian.hpp>")
    home.write("defaults.Yaml", "catchup: false")
    home.write("data.YML", "colours: [red]")
    home.write("HELPER.PY", "colour = 'red'")
    assert loaded(home) == ([], ["defaults.Yaml", "sales.YML", "stock.PY", "typed.CPP"])
    assert "rename it to sales.yml" in home.run("check", status=1).stdout

    (home.dags / "sales.YML").rename(home.dags / "sales.yml")
    home.write(".airflowignore", "*.PY\n*.CPP\n*.Yaml")
    assert loaded(home) == (["sales"], [])


def test_a_link_that_leads_nowhere_is_reported(home):
    for name in ("job.py", ".#job.py", "notes.txt"):
        (home.dags / name).symlink_to("nowhere")
    assert loaded(home) == ([], ["job.py"])


@pytest.mark.parametrize("name", ["packed.ZIP", "packed.egg"])
def test_an_archive_loads_under_any_name(home, name):
    with zipfile.ZipFile(home.dags / name, "w") as archive:
        task = "from airflow.decorators import task\ntask(lambda: 1, task_id='t', dag=dag)()"
        archive.writestr("job.py", f"{PYTHON.format(name='job')}\n{task}")
    with zipfile.ZipFile(home.dags / "sheet.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
    assert loaded(home) == (["job"], [])
    home.run("dags", "test", "job")


@pytest.mark.parametrize(("dialect", "dag_ids"), [("2", ["new"]), ("3", ["golden", "new"])])
def test_the_syntax_of_an_ignore_file_is_not_guessed(home, dialect, dag_ids):
    for name in ("golden", "new", "old/retired"):
        home.write(f"{name}.py", PYTHON.format(name=Path(name).name))
    home.write(".airflowignore", "old")
    assert loaded(home) == (["new"], ["golden.py"])
    home.write(".etesian-dialect", dialect)
    assert loaded(home) == (dag_ids, [])
