"""Bad YAML gets an error with its line and its fix, and hides nothing else."""

import inspect
import json
import textwrap
from pathlib import Path

import jsonschema
import pytest
from test_yaml import EVERY_NATIVE_KEY, EXAMPLES
from yaml_kit import documents, faults, take_python_away

import yaml
from etesian import COMPAT_FOLDER
from etesian.authoring.dag import DAG
from etesian.authoring.defaults import argument_names
from etesian.utils.module_loading import import_string

pytestmark = pytest.mark.sqlite_only

SCHEMA = json.loads((Path(__file__).resolve().parents[2] / "python/etesian/yaml_dags/schema.json").read_text())
GOOD = "  tasks: {t: {operator: empty}}\n"


def task(text, operator="bash\n    bash_command: x"):
    return f"  tasks:\n  - task_id: t\n    operator: {operator}\n    {text}\n"


# A DAG's text, the line of its fault (the DAG's id is on line 1), and a part of the message.
AGAINST_THE_SCHEMA = [
    ("  shedule: '@daily'\n" + GOOD, 2, "no key 'shedule'; did you mean 'schedule'?"),
    ("  task: {t: {operator: empty}}\n", 2, "did you mean 'tasks'?"),
    ("  catchup: 'false'\n" + GOOD, 2, "catchup has to be true or false, not the text 'false'"),
    ("  start_date: 01/02/2024\n" + GOOD, 2, "write the year first"),
    ("  default_args:\n    retries: many\n" + GOOD, 3, "retries has to be a whole number"),
    ("  tasks:\n  - taskid: t\n    operator: empty\n", 3, "did you mean 'task_id'?"),
    ("  task_groups:\n    g:\n      tooltp: x\n" + GOOD, 4, "did you mean 'tooltip'?"),
    (task("dependancies: []"), 6, "did you mean 'dependencies'?"),
    (task("bash_comand: x", "bash"), 5, "did you mean 'bash_command'?"),
    (task("", "bsah"), 4, "no operator 'bsah'; did you mean 'bash'?"),
    (task("trigger_rule: all_sucess"), 6, "did you mean 'all_success'?"),
    (task("retry_delay: 1 day 2 hours"), 6, "one amount with its unit"),
    (task("env: [A]"), 6, "env has to be a mapping, not a list"),
    ("  in_order:\n  - [[{task_id: t, operator: empty}]]\n", 3, "a list within a parallel list"),
]
OTHERS = [
    (task("dependencies: [tt]"), 6, "no task or group 'tt'; did you mean 't'?"),
    (task("dependencies: [t]"), 3, "cycle"),
    (task("task_group_name: g"), 6, "has no group 'g'"),
    (task("bash_command: y"), 6, "'bash_command' is already given on line"),
    (task("cwd: {{ ds }}"), 6, "put quotes round a value that starts with {{"),
    (task("cwd: !Ref x"), 6, "the tag !Ref is not known"),
    (task("start_date: 2024-02-30"), 6, "no such date as 2024-02-30"),
    (task("", "bash"), 3, "has no bash_command"),
    (task("") + "  - {task_id: t, operator: empty}\n", 7, "already has a task or group 't'"),
    ("  task_groups:\n    g: {parent_group_name: g}\n" + GOOD, 3, "inside itself"),
    ("  task_groups: {g: {}}\n  in_order: [g, t]\n" + GOOD, 3, "group 'g' has no tasks"),
    ("  timezone: Mars/Base\n" + GOOD, 2, "not a time zone"),
    ("  schedule: 61 * * * *\n" + GOOD, 1, "61"),
    ("  schedule: '@daily'\n  catchup: true\n" + GOOD, 1, "start_date is required"),
]
IN_PYTHON = [
    (task("", "airflow.operators.bash.BashOperater"), 4, "did you mean 'BashOperator'?"),
    (task("", "nowhere.Operator"), 4, "No module named 'nowhere'"),
    (task("python_calable: os.getcwd", "python"), 5, "did you mean 'python_callable'?"),
    (task("python_callable: os.getcwd\n    op_kwarg: {}", "python"), 6, "did you mean 'op_kwargs'?"),
    (task("python_callable: os.getcwd\n    pool_slots: 0", "python"), 6, "pool_slots of 't' cannot be less than 1"),
    (task("python_callable_file: $UNSET/a.py\n    python_callable_name: a", "python"), 5, "set the variable"),
    (task("on_failure_callback: os.getcwdd"), 6, "did you mean 'getcwd'?"),
    (task("expand: {cwd: tt.output}"), 6, "no task 'tt'"),
    (task("params: {a: {__type__: datetime.timedelta, hour: 1}}"), 6, "'hour'"),
    ("  schedule: {datasets: a & (b}\n" + GOOD, 2, "not a condition"),
]


@pytest.mark.parametrize("cases", [AGAINST_THE_SCHEMA + OTHERS, IN_PYTHON], ids=["no Python", "Python"])
def test_each_bad_dag_gets_its_line_and_fix_and_hides_no_other(home, cases):
    if cases is not IN_PYTHON:
        take_python_away(home)
    text, expected = "", {}
    for number, (body, line, words) in enumerate(cases):
        expected[text.count("\n") + line] = words
        text += f"bad{number}:\n{body}"
    home.write("a.yml", text + "good:\n" + GOOD)
    assert list(documents(home)) == ["good"]
    found = {int(error.split(":")[1]): error for error in faults(home)}
    assert {
        line: words if words in found.get(line, "") else found.get(line) for line, words in expected.items()
    } == expected
    assert len(found) == len(expected)
    assert cases[2][2] in home.run("dags", "test", "bad2", status=1).stderr


def test_the_schema_takes_what_the_parser_takes_and_refuses_its_slips():
    def is_valid(text):
        # Editors see dates as text.
        return validator.is_valid(json.loads(json.dumps(yaml.safe_load(text), default=str)))

    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft202012Validator(SCHEMA)
    assert all(map(is_valid, [textwrap.dedent(EVERY_NATIVE_KEY), *map(Path.read_text, EXAMPLES.glob("*.yml"))]))
    assert [body for body, _, _ in AGAINST_THE_SCHEMA if is_valid("a:\n" + body)] == []


def test_the_schema_has_the_arguments_that_pythons_classes_have(monkeypatch):
    def keys(part):
        inherited = (keys(SCHEMA["$defs"][each["$ref"].split("/")[-1]]) for each in part.get("allOf", ()))
        return set(part["properties"]).union(*inherited)

    def without_formats_own(names):
        return {name for name in names if not name.endswith(("_callback_name", "_fn_name", "_file", "_sec", "_secs"))}

    monkeypatch.syspath_prepend(COMPAT_FOLDER)
    for rule in SCHEMA["$defs"]["task"]["allOf"][2:]:
        name = rule["then"]["$ref"].split("/")[-1]
        classes = {import_string(path) for path in rule["if"]["properties"]["operator"]["enum"][1:]}
        assert [each.__name__ for each in classes] == [name]
        listed = without_formats_own(keys(SCHEMA["$defs"][name]) - keys(SCHEMA["$defs"]["task_keys"]))
        assert listed == argument_names(classes.pop()) - {"task_id", "dag", "task_group"}, name
    of_no_use = {"kwargs", "auto_register", "full_filepath", "disable_bundle_versioning", "fail_stop"}
    assert set(inspect.signature(DAG).parameters) - of_no_use <= keys(SCHEMA["$defs"]["dag"])


def test_broken_and_hostile_files_are_refused_and_other_yaml_is_left_alone(home):
    take_python_away(home)
    dag = "a:\n" + GOOD
    bomb = "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n}, ' * 9}]\n" for n in range(12))
    chain = "k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}]\n" for n in range(200))
    spread = f"default:\n  params: {{a: [{'1, ' * 2000}]}}\n  shedule: 1\n{GOOD}"
    refused = {
        "bomb": (bomb + dag, "over 1000000 values"),
        "chain": (chain + dag, "nested over 100 deep"),
        "deep": (dag + "  params: " + "[" * 100_000, "3: values are nested over 100 deep"),
        "large": (dag + "#" * (9 << 20), "over 8 MiB"),
        "loop": (dag + "  params: &p {a: *p}", "3: the alias *p has no anchor"),
        "quote": (dag + '  description: "open\n', "that starts on line 3"),
        "second": (dag + "---\n" + dag, "4: the file has a second YAML document"),
        "shift_jis": ((dag + "  description: 日本語").encode("shift_jis"), "save the file as UTF-8"),
        "tab": (dag.replace("  ", "\t"), "2: not valid YAML"),
        "utf16": (dag.encode("utf-16"), "save the file as UTF-8"),
        "wide_space": (dag.replace("  ", "\u3000"), "2: the line is indented with a no-break or full-width space"),
    }
    others = {
        "compose": "services: {web: {image: nginx}}",
        "pod": "spec: {tolerations: [{key: a, operator: Exists}]}\n---\nkind: !Ref x",
        "helm": "name: {{ .Values.name }\n- broken",
        "ansible": "- {hosts: all, tasks: [{name: a, shell: b}]}",
        "config": "job: {schedule: daily, tasks: [{name: a, command: b}]}",
        "empty": "",
        "other_bomb": bomb,
    }
    for name, text in {**others, **{name: text for name, (text, _) in refused.items()}}.items():
        (home.dags / f"{name}.yml").write_bytes(text if isinstance(text, bytes) else text.encode())
    (home.dags / "windows.yaml").write_bytes(("\ufeff---\n日本:\n" + GOOD + "---\n").replace("\n", "\r\n").encode())
    assert list(documents(home)) == ["日本"]
    errors = {error.partition(".")[0]: error for error in faults(home)}
    assert sorted(errors) == list(refused)
    assert [error for name, error in errors.items() if refused[name][1] not in error] == []

    home.write("bomb.yml", spread + "".join(f"d{n}: {{}}\n" for n in range(600)))
    documents(home)
    assert any("with their defaults, the DAGs up to here have over 1000000 values" in error for error in faults(home))


def test_what_dag_factory_passes_over_in_silence_gets_a_warning(home):
    text = "a:\n  timezone: Asia/Seoul\n  retries: 2\n  department: x\n  default_args:\n    start_date: {}\n"
    home.write("a.yml", text.format("2024-01-01T00:00:00+09:00") + GOOD)
    document = documents(home)["a"]
    assert (document["start_date"], document["timezone"]) == ("2024-01-01T00:00:00+00:00", "UTC")
    wanted = ["2: DAG 'a' is not scheduled in Asia/Seoul", "move it into default_args", "'department'", "6: the offset"]
    assert all(words in warning for words, warning in zip(wanted, faults(home, "warnings"), strict=True))


def test_a_misspelt_default_block_is_no_dag(home):
    home.write("a.yml", "defualt:\n  catchup: false\na:\n" + GOOD)
    assert list(documents(home)) == ["a"]
    assert faults(home) == ["a.yml:1: 'defualt' is at the top, so it would be a DAG; did you mean 'default'?"]


def test_a_module_that_crashes_hides_no_dag_of_native_operators(home):
    home.write("crash.py", "import os\nos.abort()")
    home.write("a.yml", "a:\n" + GOOD + "b:\n" + task("python_callable: crash.f", "python"))
    assert list(documents(home)) == ["a"]
    assert faults(home)[0].startswith("crash.py:2: the import did not finish")
