"""Runs random DAGs under etesian's service and Airflow 3's scheduling, and compares the states that they end in.

Airflow's tasks finish in the order that etesian's did. A DAG that differs is tried in other orders too, and is
excused only if Airflow's own states for those tasks vary.
"""

import argparse
import json
import random
import subprocess
import time
from collections import Counter
from pathlib import Path

from stress_kit import query, scratch_home

RULES = [
    "all_success",
    "all_failed",
    "all_done",
    "all_done_min_one_success",
    "all_skipped",
    "one_success",
    "one_failed",
    "one_done",
    "none_failed",
    "none_failed_min_one_success",
    "none_skipped",
    "always",
]
HEADER = """\
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG, task_group
"""
EXITS = {"success": "exit 0", "failed": "exit 1", "skipped": "exit 99"}


def make_dag(seed):
    """Its source, and how each task instance ends if it runs."""
    dice = random.Random(seed)
    lines, outcomes = [f'with DAG("d{seed}", schedule="@once"):'], {}
    setups = set()
    # In a mapped group, each task has an instance for each item.
    items = dice.randint(1, 3) if dice.random() < 0.25 else 0
    for at in range(dice.randint(3, 9)):
        parents = dice.sample(range(at), min(at, dice.randint(0, 3)))
        name = f"t{at}"
        kind = dice.choices(
            ["plain", "mapped", "setup", "teardown"], [12, 0 if items else 2, 2 if items else 1, 1.5 * (at > 0)]
        )[0]
        is_free = kind in ("plain", "mapped") and setups.isdisjoint(parents)
        rule = dice.choice(RULES) if is_free and dice.random() < 0.7 else "all_success"
        ends = dice.choices(list(EXITS), [3, 1, 1], k=dice.randint(0, 3) if kind == "mapped" else items or 1)
        arguments = (
            f"task_id={name!r}, trigger_rule={rule!r}, priority_weight={dice.randint(1, 99)}, weight_rule='absolute'"
        )
        if kind == "mapped":
            lines.append(f"{name} = BashOperator.partial({arguments}).expand(bash_command={[EXITS[e] for e in ends]})")
            outcomes |= {f"{name} {index}": end for index, end in enumerate(ends)}
        elif items:
            command = f"{{{{ {[EXITS[end] for end in ends]}[ti.map_index] }}}}"
            lines.append(f"{name} = BashOperator({arguments}, bash_command={command!r})")
            outcomes |= {f"{name} {index}": end for index, end in enumerate(ends)}
        else:
            lines.append(f"{name} = BashOperator({arguments}, bash_command={EXITS[ends[0]]!r})")
            outcomes[f"{name} -1"] = ends[0]
        if kind == "setup":
            lines.append(f"{name}.as_setup()")
            setups.add(at)
        elif kind == "teardown":
            lines.append(f"{name}.as_teardown(on_failure_fail_dagrun={dice.random() < 0.3})")
        lines += [f"t{parent} >> {name}" for parent in parents]
    if items:
        body = [f"    {line}" for line in lines[1:]]
        lines[1:] = [
            "@task_group(prefix_group_id=False)",
            "def group(item):",
            *body,
            f"group.expand(item={[0] * items})",
        ]
    return "\n    ".join(lines) + "\n", outcomes


def run_under_etesian(home, dags):
    home.start({"AIRFLOW__CORE__PARALLELISM": "1"})
    [(errors,)] = home.until(lambda: query(home, "SELECT errors FROM dag_file"), timeout=300)
    assert errors == "[]", errors
    finished = "SELECT dag_id, state FROM run WHERE state IN ('success', 'failed')"
    home.until(lambda: len(query(home, finished)) == len(dags) or time.sleep(1), timeout=60 + 10 * len(dags))
    home.stop()
    for dag_id, state in query(home, finished):
        dags[dag_id]["states"] = {"run": state}
    for dag_id, task, state in query(
        home, "SELECT dag_id, task_id || ' ' || map_index, state FROM task_instance ORDER BY end_date"
    ):
        dags[dag_id]["states"][task] = state


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the interpreter of a virtualenv that has Airflow")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--dags", type=int, default=500)
    options = parser.parse_args()
    made = {f"d{seed}": make_dag(seed) for seed in range(options.first, options.first + options.dags)}
    dags = {dag_id: {"outcomes": outcomes} for dag_id, (_, outcomes) in made.items()}
    with scratch_home() as home:
        home.write("random_dags.py", HEADER + "".join(source for source, _ in made.values()))
        run_under_etesian(home, dags)
        exchange = home.out / "dags.json"
        exchange.write_text(json.dumps(dags))
        settings = {"AIRFLOW__CORE__LOAD_EXAMPLES": "false", "AIRFLOW__LOGGING__LOGGING_LEVEL": "CRITICAL"}
        command = [options.python, Path(__file__).with_name("airflow_side.py"), exchange]
        subprocess.run(command, env=home.env | settings, check=True)

        verdicts = Counter()
        for dag_id, endings in json.loads(exchange.read_text()).items():
            ours = dags[dag_id]["states"]
            theirs = {task: {ending.get(task) for ending in endings} for task in ours.keys() | endings[0].keys()}
            wrong = {
                task: states for task, states in theirs.items() if len(states) == 1 and ours.get(task) not in states
            }
            verdicts["differ" if wrong else "same" if ours == endings[0] else "depend on order"] += 1
            if wrong:
                print(f"{made[dag_id][0]}etesian: {ours}\nAirflow: {wrong}\n")
        print(f"{sum(len(dag['states']) - 1 for dag in dags.values())} task instances; DAGs: {dict(verdicts)}")
        assert not verdicts["differ"]


if __name__ == "__main__":
    main()
