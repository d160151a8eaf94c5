"""Takes a command up to each limit, and past it, with 2 GiB of memory and 60 s of CPU for each process."""

import argparse
import os
import resource
import textwrap

from stress_kit import scratch_home

HEADER = """\
import functools, itertools, json, sys
from datetime import datetime
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, Asset, TaskGroup, Variable, cross_downstream, task

def nested(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), [])
"""
TEST, ERRORS = ["dags", "test", "d"], ["dags", "list-import-errors", "-o", "json"]


def dag(body, arguments=""):
    return lambda home: home.write("d.py", f"{HEADER}with DAG('d', {arguments}):\n{textwrap.indent(body, '    ')}\n")


def in_task(statement):
    return dag(f"@task\ndef work():\n    {statement}\nwork()")


def huge(name):
    def write(home):
        os.truncate(home.write(name, "# airflow DAG, with tasks: and an operator"), 3 << 30)

    return write


def yaml(text):
    return lambda home: home.write("d.yml", "d:\n  tasks:\n    t: {operator: bash, bash_command: 'true'}\n" + text)


LADDER = """\
rungs = [[EmptyOperator(task_id=f"{side}{n}") for side in "ab"] for n in range(50_000)]
for above, below in itertools.pairwise(rungs):
    cross_downstream(above, below)"""
GROUPS = """\
group = None
for n in range(500):
    group = TaskGroup(f"g{n}", parent_group=group, prefix_group_id=False)
EmptyOperator(task_id="a", task_group=group)"""
ALIASES = "x-0: &a0 [1]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
WIDE = "Variable.set('v', dict.fromkeys(map(str, range(10**6))), serialize_json=True); Variable.get('v')"
PARTS = "parts = task(lambda n: 'x' * (3 << 20), task_id='p', show_return_value_in_logs=False).expand(n=[0] * 90)\n"
CONDITION = "functools.reduce(lambda c, n: (c | Asset(f'a{n}')) & Asset(f'b{n}'), range(5000), Asset('a'))"
REFERENCES = "[x]\nk0 = y\n" + "".join(f"k{n + 1} = {f'%(k{n})s' * 100}\n" for n in range(9))
BACKFILL = ["backfill", "create", "--dag-id", "d", "--from-date", "1971-01-01", "--to-date", "2024-01-01"]
# What is set up, the command, and what the end of its output must say.
CASES = {
    "3 GiB of Python": (huge("d.py"), ERRORS, "size limit of 64 MiB"),
    "3 GiB of YAML": (huge("d.yml"), ERRORS, "size limit of 64 MiB"),
    "3 GiB of C++": (huge("d.cpp"), ERRORS, "size limit of 64 MiB"),
    "3 GiB of .airflowignore": (huge(".airflowignore"), ERRORS, "size limit of 64 MiB"),
    "3 GiB of settings": (huge("../airflow.cfg"), ERRORS, "size limit of 64 MiB"),
    "3 GiB of Variables": (huge("v.json"), ["variables", "import", "dags/v.json"], "size limit of 64 MiB"),
    "settings that multiply": (
        lambda home: home.write("../airflow.cfg", REFERENCES),
        ["config", "get-value", "x", "k9"],
        "1 MiB",
    ),
    "9 MiB of YAML": (yaml("# padding\n" * 10**6), ERRORS, "8 MiB"),
    "YAML 10,000 deep": (yaml("  params: " + "[" * 10_000), ERRORS, "nested over 100 deep"),
    "YAML aliases that double": (yaml(ALIASES), ERRORS, "over 1000000 values"),
    "100,000 tasks in a ladder": (dag(LADDER), TEST, "100000 success"),
    "tasks without end": (dag("for n in itertools.count(): EmptyOperator(task_id=f't{n}')"), TEST, "over 250000 tasks"),
    "groups 500 deep": (dag(GROUPS), TEST, "1 success"),
    "a map of 10^9": (
        dag("task(lambda a, b, c: 0, task_id='t').expand(**dict.fromkeys('abc', [0] * 1000))"),
        TEST,
        "more than 1000000",
    ),
    "a map of 2,000": (
        dag("task(lambda a: 0, task_id='t').expand(a=task(lambda: [0] * 2000, task_id='s')())"),
        TEST,
        "max_map_length",
    ),
    "an XCom of 60 MiB": (in_task("return 'x' * (60 << 20)"), TEST, "1 success"),
    "an XCom of 65 MiB": (in_task("return 'x' * (65 << 20)"), TEST, "size limit is 64 MiB"),
    "a loop over 270 MiB": (
        dag(PARTS + "task(lambda all: sum(map(len, all)), task_id='t')(parts)"),
        TEST,
        "91 success",
    ),
    "a pull of 270 MiB": (
        dag(PARTS + "parts >> task(lambda ti: ti.xcom_pull('p'), task_id='t')()"),
        TEST,
        "over 240 MiB",
    ),
    "an XCom 100 deep": (in_task("return nested(100)"), TEST, "1 success"),
    "an XCom 100,000 deep": (in_task("return nested(100_000)"), TEST, "RecursionError"),
    "a Variable of 10^6 keys": (in_task(WIDE), TEST, "1 success"),
    "a Variable of 300 MiB": (in_task("Variable.set('v', 'x' * (300 << 20))"), TEST, "size limit of 64 MiB"),
    "assets 10,000 deep": (dag("pass", f"schedule={CONDITION}"), ERRORS, "RecursionError"),
    "a conf 5,000 deep": (in_task("pass"), [*TEST, "--conf", '{"a":' + "[" * 5000], "nested over 1000"),
    "a log line of 200 MiB": (in_task("for _ in range(200): print('x' * 2**20, end='')"), TEST, "1 success"),
    "a command of 200 KiB": (dag("BashOperator(task_id='a', bash_command='x' * 200_000)"), TEST, "too long"),
    "an id of 251 letters": (dag("EmptyOperator(task_id='x' * 251)"), TEST, "the limit is 250"),
    "a backfill of 28 million runs": (
        dag("pass", "schedule='* * * * *', start_date=datetime(1971, 1, 1)"),
        BACKFILL,
        "more than 100000 runs",
    ),
    "a backfill of 19 million tasks": (
        dag(
            "for n in range(1000): EmptyOperator(task_id=f't{n}')", "schedule='@daily', start_date=datetime(1971, 1, 1)"
        ),
        BACKFILL,
        "more than 2000000 task instances",
    ),
}


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("word", nargs="?", default="", help="only the cases that have this in their names")
    word, failed = parser.parse_args().word, []
    for name, (set_up, command, expected) in CASES.items():
        if word not in name:
            continue
        with scratch_home() as home, (home.out / "output").open("wb+") as output:
            set_up(home)
            # On a busy machine the import's time limit would come first.
            home.env["AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT"] = "0"
            _, status, usage = os.wait4(home.spawn(*command, preexec_fn=cap, stdout=output, stderr=output).pid, 0)
            output.seek(max(0, output.seek(0, os.SEEK_END) - 2000))
            ending = output.read().decode(errors="replace")
        print(f"{name:32}{usage.ru_utime + usage.ru_stime:6.1f} CPU s{usage.ru_maxrss >> 10:6} MiB", flush=True)
        status = os.waitstatus_to_exitcode(status)
        if expected not in ending or status not in ((0,) if expected.endswith(" success") else (1, 2)):
            print(f"expected {expected!r}, and it exited with {status} after:\n{ending}")
            failed.append(name)
    assert not failed, failed


if __name__ == "__main__":
    main()
