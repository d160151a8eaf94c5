"""Importing a file: which DAGs it gives, and where its errors point."""

import zipfile

import pytest

from etesian.loading.dag_bag import DagBag
from etesian.loading.importing import import_dag_file

HEADER = "from airflow.sdk import DAG, dag\nfrom airflow.operators.empty import EmptyOperator\n"
GOOD = HEADER + "with DAG('good'):\n    EmptyOperator(task_id='t')\n"


def test_dags_are_found_in_globals_and_with_blocks(folder):
    body = """
named = DAG('named')
alias = named
with DAG('block'): pass
with DAG('hidden', auto_register=False): pass
DAG('dropped')
@dag
def decorated(): pass
decorated()
"""
    imported = folder.load(HEADER + body)
    assert (sorted(imported.dags), imported.errors) == (["block", "decorated", "named"], [])


@pytest.mark.parametrize(
    ("body", "line", "words"),
    [
        ("x = 1\n1 / 0", 4, "ZeroDivisionError"),
        ("def broken(:\n  pass", 3, "SyntaxError"),
        ("if True:\nx = 1", 4, "IndentationError"),
        ("import sys\nsys.exit(0)", 4, "SystemExit(0)"),
        ("import json\njson.loads('{')", 4, "JSONDecodeError"),
        ("import absent_library", 3, "No module named 'absent_library'"),
        ("def f(): f()\nf()", 3, "RecursionError"),
        ("class Odd(BaseException): pass\nraise Odd", 4, "Odd"),
        ("DAG('white space')", 3, "'white space'"),
        ("with DAG('d'):\n  EmptyOperator(task_id='t')\n  EmptyOperator(task_id='t')", 5, "subject.py:4"),
        ("with DAG('d'):\n  t = EmptyOperator(task_id='t')\n  t >> t", 4, "Cycle detected in DAG 'd': t >> t"),
        ("a = DAG('d')\nb = DAG('d')", 4, "subject.py:3"),
        ("with DAG('d') as d: pass\nd.test()", 4, "dag.test()"),
    ],
)
def test_errors_point_at_the_users_line(folder, body, line, words):
    error = folder.error(HEADER + body)
    assert (error["file"], error["line"]) == (str(folder.path / "subject.py"), line)
    assert words in error["cause"]
    assert "etesian/authoring" not in error["detail"]


@pytest.mark.parametrize("fault", ["raise ValueError('no')", "def ("])
def test_an_error_in_a_helper_names_both_files(folder, fault):
    helper = folder.write("lib/helper.py", f"x = 1\n{fault}\n")
    error = folder.error(HEADER + "import lib.helper")
    assert (error["file"], error["line"]) == (str(helper), 2)
    assert "subject.py" in error["cause"]


def test_one_bad_dag_leaves_the_files_others(folder):
    imported = folder.load(GOOD + "bad = DAG('bad', tags=['x' * 101])\n")
    assert (list(imported.dags), len(imported.errors)) == (["good"], 1)


def test_a_block_left_open_does_not_reach_the_next_file(folder):
    folder.error(HEADER + "DAG('open').__enter__()\n1 / 0", "first.py")
    assert "is in a DAG" in folder.error(HEADER + "EmptyOperator(task_id='a') >> EmptyOperator(task_id='b')")["cause"]


def test_a_dag_made_by_a_helper_belongs_to_the_file_that_asked(folder):
    helper = folder.write("factory.py", HEADER + "def make():\n  return EmptyOperator(task_id='t', dag=DAG('d')).dag")
    document = folder.document("import factory\n\nmade = factory.make()")
    assert (document["file"], document["line"]) == (str(folder.path / "subject.py"), 3)
    assert (document["tasks"][0]["file"], document["tasks"][0]["line"]) == (str(helper), 4)


JAPANESE = HEADER + "# 毎日の集計\nwith DAG('売上集計', description='日次'):\n    EmptyOperator(task_id='抽出')\n"


@pytest.mark.parametrize(
    "saved",
    [
        JAPANESE.encode("utf-8-sig"),
        JAPANESE.replace("\n", "\r\n").encode("utf-8-sig"),
        JAPANESE.replace("\n", "\r").encode(),
        JAPANESE.rstrip().encode(),
        JAPANESE.replace("\n", "  \n").encode(),
    ],
)
def test_files_as_people_save_them(folder, saved):
    assert folder.document(saved, "売上 (1).v2.py") == folder.document(JAPANESE, "売上 (1).v2.py")


def test_other_encodings_are_declared_or_named(folder):
    assert folder.document(("# coding: cp932\n" + JAPANESE).encode("cp932"))["dag_id"] == "売上集計"
    for encoding in ("cp932", "utf-16"):
        assert folder.error(JAPANESE.encode(encoding))["fix"] == "save the file as UTF-8"


def test_a_file_named_like_a_library_hides_nothing(folder):
    assert folder.document("import json\njson.dumps(1)\n" + GOOD, "json.py")["dag_id"] == "good"


def test_zipped_files(folder):
    archive = folder.path / "bundle.zip"
    with zipfile.ZipFile(archive, "w") as opened:
        opened.writestr("broken.py", HEADER + "1 / 0")
        opened.writestr("main.py", HEADER + "from zipped_lib import NAME\nmade = DAG(NAME)")
        opened.writestr("script.py", "raise SystemExit")
        opened.writestr("zipped_lib/__init__.py", "from airflow.operators.dummy import DummyOperator\nNAME = 'zipped'")
    imported = import_dag_file(archive, folder.path)
    assert [(error["file"], error["line"]) for error in imported.errors] == [(f"{archive}/broken.py", 3)]
    assert (imported.dags["zipped"].fileloc, imported.dags["zipped"].dialect) == (f"{archive}/main.py", 2)
    assert list(import_dag_file(archive / "main.py", folder.path).dags) == ["zipped"]
    assert "BadZipFile" in folder.error(b"not an archive", "damaged.zip")["cause"]


POLICIES = """
    from airflow.exceptions import AirflowClusterPolicySkipDag, AirflowClusterPolicyViolation

    def dag_policy(dag):
        if dag.dag_id == "skipped":
            raise AirflowClusterPolicySkipDag
        if dag.dag_id == "forbidden":
            raise AirflowClusterPolicyViolation("needs an owner")
        dag.tags.append("checked")

    def task_policy(task):
        task.retries = 5
"""


def test_cluster_policies_change_skip_and_refuse(folder):
    folder.write("../config/airflow_local_settings.py", POLICIES)
    imported = folder.load(GOOD + "a, b = DAG('skipped'), DAG('forbidden')")
    (document,) = imported.documents()
    assert (document["dag_id"], document["tags"], document["tasks"][0]["retries"]) == ("good", ["checked"], 5)
    (error,) = imported.errors
    assert "needs an owner" in error["cause"]
    assert "'forbidden'" in error["cause"]
    assert (error["file"], error["line"]) == (str(folder.path / "subject.py"), 5)


@pytest.mark.parametrize(
    ("body", "pool", "words"),
    [
        ("ti.pool = ti.task_id + '_pool'", "t_pool", None),
        ("ti.queue = f'try_{ti.try_number}'", "default_pool", "keep the first try's"),
        ("ti.pool = f'try_{ti.try_number}'", None, "another pool, which is not supported"),
        ("ti.pool = ti.run_id", None, "cannot read run_id"),
        ("ti.max_tries = 3", None, "cannot set max_tries"),
    ],
)
def test_the_mutation_hook_is_asked_at_load(folder, body, pool, words):
    folder.write("../config/airflow_local_settings.py", f"def task_instance_mutation_hook(ti): {body}")
    imported = folder.load("""
        from airflow import DAG
        from airflow.operators.empty import EmptyOperator

        EmptyOperator(task_id="t", retries=1, dag=(dag := DAG("d", schedule=None)))
    """)
    assert [dag.get_task("t").pool for dag in imported.dags.values()] == ([pool] if pool else [])
    assert [words in fault["cause"] for fault in imported.errors + imported.warnings] == ([True] if words else [])


def test_dag_bag(folder):
    folder.write("a.py", GOOD)
    twin = folder.write("b.py", GOOD)
    broken = folder.write("c.py", HEADER + "1 / 0")
    cron = folder.write("d.py", HEADER + "made = DAG('cron', schedule='61 * * * *')")
    folder.write("ignored.py", HEADER + "1 / 0")
    folder.write(".airflowignore", "ignored.py")
    bag = DagBag()
    assert (bag.dag_ids, bag.size(), bag.get_dag("absent")) == (["good"], 1, None)
    assert list(bag.import_errors) == [str(twin), str(broken), str(cron)]
    assert "a.py" in bag.import_errors[str(twin)]
    assert "c.py:3: ZeroDivisionError" in bag.import_errors[str(broken)]
    assert "61" in bag.import_errors[str(cron)]
    assert DagBag(twin).get_dag("good").fileloc == str(twin)
