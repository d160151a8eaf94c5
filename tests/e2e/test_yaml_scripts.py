"""A folder with dag-factory's loader scripts gives each DAG once, as its script makes it."""

import pytest
from yaml_kit import documents, faults

pytestmark = pytest.mark.sqlite_only

TASKS = "tasks: {t: {operator: bash, bash_command: 'echo $WORD >> $OUT/log'}}"
HEAD = "import os\nimport dagfactory\nHERE = os.path.dirname(__file__)\n"


def owners(home):
    return {dag_id: document["tasks"][0].get("owner") for dag_id, document in documents(home).items()}


def test_scripts_of_both_versions_double_no_dag_and_no_error(home):
    home.write("a.yml", f"a: {{{TASKS}}}\nbad: {{tasks: {{t: {{operator: bash}}}}}}")
    home.write("team/b.yaml", f"b: {{{TASKS}}}")
    home.write("everything.py", "from dagfactory import load_yaml_dags\nload_yaml_dags(globals_dict=globals())")
    old = "made = dagfactory.DagFactory(HERE + '/a.yml')\nmade.clean_dags(globals())\nmade.generate_dags(globals())"
    home.write("old.py", HEAD + old)
    assert sorted(documents(home)) == ["a", "b"]
    (error,) = faults(home)
    assert error.startswith("a.yml:2: ") and "bash_command" in error


def test_what_a_script_adds_applies_from_the_first_command_and_ends_with_the_script(home):
    home.write("a.yml", f"a: {{{TASKS}}}")
    home.write("b.yml", f"b: {{{TASKS}}}")
    home.write("unnamed.yml", f"unnamed: {{{TASKS}}}")
    script = home.write(
        "z.py",
        HEAD + "os.environ['WORD'] = 'scripted'\n"
        "for name in 'ab':\n"
        "    shared = {'default_args': {'owner': 'script'}}\n"
        "    dagfactory.load_yaml_dags(globals(), config_filepath=f'{HERE}/{name}.yml', defaults_config_dict=shared)\n"
        "b.get_task('t').owner = 'changed'\n",
    )
    home.run("dags", "test", "a")
    assert home.lines("log") == ["scripted"]
    assert (owners(home), faults(home)) == ({"a": "script", "b": "changed", "unnamed": None}, [])

    script.write_text(script.read_text() + "1 / 0\n")
    assert owners(home) == {}
    script.unlink()
    assert (owners(home), faults(home)) == ({"a": None, "b": None, "unnamed": None}, [])


def test_a_script_keeps_the_dags_that_the_folder_does_not_give(home):
    home.write(".airflowignore", "hidden.yml")
    home.write("hidden.yml", f"hidden: {{{TASKS}}}")
    outside = home.path / "outside.yml"
    outside.write_text(f"outside: {{{TASKS}}}")
    home.write(
        "script.py",
        HEAD + "from datetime import datetime\n"
        "dagfactory.load_yaml_dags(globals(), config_filepath=HERE + '/hidden.yml')\n"
        "dagfactory.load_yaml_dags(globals(), config_filepath=HERE + '/../outside.yml')\n"
        "task = {'task_id': 't', 'operator': 'python', 'python_callable': lambda: print('from', 'a dict')}\n"
        "dag = {'start_date': datetime(2024, 1, 2), 'timezone': 'Asia/Seoul', 'tasks': [task]}\n"
        "dagfactory.load_yaml_dags(globals(), config_dict={'made': dag})\n",
    )
    found = documents(home)
    assert (sorted(found), faults(home)) == (["hidden", "made", "outside"], [])
    assert (found["made"]["start_date"], found["made"]["timezone"]) == ("2024-01-01T15:00:00+00:00", "Asia/Seoul")
    assert "from a dict" in home.run("dags", "test", "made").stdout
    outside.write_text(f"renamed: {{{TASKS}}}")
    assert sorted(row["dag_id"] for row in home.rows("dags", "list")) == ["hidden", "made", "renamed"]


def test_a_file_that_a_script_passes_over_does_not_take_the_chosen_files_dag(home):
    for stage in ("dev", "prod"):
        home.write(f"{stage}/a.yml", f"a: {{default_args: {{owner: {stage}}}, {TASKS}}}")
    home.write("script.py", HEAD + "dagfactory.load_yaml_dags(globals(), dags_folder=HERE + '/prod')")
    assert (owners(home), faults(home)) == ({"a": "prod"}, [])
    assert faults(home, "warnings")[0].startswith("dev/a.yml:1: DAG 'a' is left out")


def test_a_broken_script_hides_no_file_that_it_cannot_change(home):
    home.write("a.yml", f"a: {{{TASKS}}}")
    home.write("script.py", HEAD + "import missing\ndagfactory.load_yaml_dags(globals())")
    assert list(documents(home)) == ["a"]
    assert [error[:11] for error in faults(home)] == ["script.py:4"]


def test_a_script_that_breaks_while_it_changes_its_dags_leaves_none_unchanged(home):
    home.write("a.yml", f"a: {{{TASKS}}}")
    home.write(
        "script.py", HEAD + "dagfactory.load_yaml_dags(globals())\na.get_task('t').owner = open('/absent').read()"
    )
    assert documents(home) == {}


def test_the_timezone_of_default_args_stays_for_tasks_to_read(home):
    task = "{operator: bash, bash_command: 'echo {{ dag.default_args.timezone }} >> $OUT/log'}"
    home.write("a.yml", f"a: {{default_args: {{timezone: Asia/Seoul}}, tasks: {{t: {task}}}}}")
    home.run("dags", "test", "a")
    assert home.lines("log") == ["Asia/Seoul"]


def test_a_teams_own_module_named_dagfactory_is_not_shadowed(home):
    home.write("dagfactory.py", "NAME = 'ours'")
    home.write("a.py", "from airflow import DAG\nfrom dagfactory import NAME\ndag = DAG(NAME)")
    assert list(documents(home)) == ["ours"]
