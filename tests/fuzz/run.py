"""Fuzzes each parser in turn. Inputs that found new paths are kept in build/fuzz/PARSER, for the next time."""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build/fuzz"

TASKS = [
    {
        "task_id": "a",
        "is_setup": True,
        "retries": 1,
        "retry_delay": 0,
        "retry_backoff": True,
        "outlets": [{"name": "x", "uri": "x"}],
    },
    {
        "task_id": "b",
        "upstream": ["a"],
        "length": {"task": "a"},
        "mapped_group": "g",
        "sla": 1,
        "native": {"kind": "empty"},
    },
    {
        "task_id": "c",
        "upstream": ["a", "b"],
        "is_teardown": True,
        "depends_on_past": True,
        "callbacks": {"failure": ["f"]},
    },
]
SCHEDULES = [
    {"kind": "cron_trigger", "expressions": ["@daily"], "interval": {"seconds": 60}, "run_immediately": 5},
    {"kind": "delta_interval", "delta": {"months": 1, "days": 1, "seconds": 1, "relative": True}},
    {"kind": "delta_trigger", "delta": {"seconds": 3600}},
    {"kind": "events", "dates": ["2024-01-01T00:00:00Z"]},
]
DAG = {
    "format": 1,
    "dag_id": "d",
    "start_date": "2024-03-01",
    "timezone": "Asia/Tokyo",
    "run_timeout": 9,
    "triggered_by": {"any": [{"name": "x"}]},
    "deadlines": [{"reference": "fixed", "at": "2024-01-01", "interval": 1, "callback": "f"}],
    "groups": [{"id": "g"}],
}
DEFERRAL = {"method": "m", "classpath": "a.B", "kwargs": "{}", "timeout": 5}
MESSAGES = [
    {"outcome": "success", "xcoms": [["k", "1"]], "length": 2, "skip": ["b"], "rendered": {"fields": {"a": "b"}}},
    {"outcome": "success", "asset_events": [{"name": "n", "uri": "u", "alias": "x", "extra": "{}"}]},
    {"outcome": "success", "outlets": [{"name": "x", "uri": "x"}, {"name": "y"}, {"alias": "x"}]},
    {"outcome": "reschedule", "reschedule_at": "2024-01-01", "ended_at": "2024-01-01"},
    {"outcome": "wait", "wait": {"kind": "trigger", "deferral": DEFERRAL, "sensor": {"mode": "deferred"}}},
    {"outcome": "wait", "wait": {"kind": "time", "at": "2024-01-01", "sensor": {"timeout": 5, "poke_interval": 1}}},
    {"outcome": "wait", "wait": {"kind": "external", "dag_id": "d", "logical_dates": ["2024-03-10T06:00Z"]}},
    {"method": "xcom.get", "dag_id": "d", "run_id": "r", "key": "k", "limit": 1},
    {"method": "mask", "value": {"password": ["secret"]}, "name": "n"},
    {"method": "variable.set", "key": "k", "value": '{"token": 12345}'},
    *({"method": "schedule.next", "schedule": one, "earliest": "2024-01-01"} for one in SCHEDULES),
]
BEFORE_THE_END = (
    '{"op": "rendered", "members": {"fields": {"a": ["b"]}, "map_label": "x"}}\n{"op": "deadline", "seconds": 5}\n'
)
TALKS = [BEFORE_THE_END + json.dumps({"op": "request" if "method" in one else "done"} | one) for one in MESSAGES]
SETTINGS = [
    "[DEFAULT]\nroot = /x\n[core]\nparallelism: 4\ndags_folder = %(root)s/$A\n  more\n; note\n[mine]\nk = %%",
    "postgres://user:p%40ss@host:5432/schema?sslmode=require&__extra__=%7B%7D",
    '{"conn_type": "http", "port": "80", "extra": {"a": [NaN, 1e5, 123456789012345678901234]}}',
    "2024-03-05T06:30:00.5+09:00",
]


def column(table, name):
    rows = map(json.loads, (ROOT / "tests/conformance/tables" / table).read_text().splitlines())
    return {row[name] for row in rows if name in row}


def yaml_examples():
    blocks = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/yaml.md").read_text(), re.DOTALL)
    return blocks + [file.read_text() for file in ROOT.glob("examples/yaml/*.yml")]


# Each parser's first inputs, and the folders whose string literals are its dictionary.
PARSERS = {
    "cron": (column("timetables.jsonl", "expression"), "timetable"),
    "template": (column("templates.jsonl", "template"), "template"),
    "settings": (SETTINGS, "config"),
    "document": ([json.dumps(DAG | {"schedule": one, "tasks": TASKS}) for one in SCHEDULES], "dag timetable"),
    "protocol": (TALKS, "loader core runner"),
    "yaml": (yaml_examples(), "yaml"),
}


def fuzz(name, seconds):
    seeds, layers = PARSERS[name]
    folder = BUILD / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"corpus/seed{number}").write_text(seed)
    sources = "".join(file.read_text() for layer in layers.split() for file in (ROOT / "src" / layer).iterdir())
    (folder / "words").write_text("\n".join(sorted(set(re.findall(r'"[\w.@%]{2,40}"', sources, re.ASCII)))))
    flags = [f"-max_total_time={seconds}", "-max_len=4096", "-timeout=10", "-dict=words", "-print_final_stats=1"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with (folder / "log").open("w") as log:
        command = [BUILD / "bin/fuzzer", *flags, "corpus"]
        status = subprocess.run(command, cwd=folder, env=os.environ | {"ETESIAN_PARSER": name}, stderr=log).returncode
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    inputs = re.findall(r"number_of_executed_units: (\d+)", (folder / "log").read_text(errors="replace"))
    print(
        f"{name}: {''.join(inputs)} inputs, {spent:.0f} CPU s,",
        f"FAULT in {folder}/log" if status else "no fault",
        flush=True,
    )
    return status == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=600, help="for each parser")
    parser.add_argument("--only", nargs="+", choices=PARSERS, default=PARSERS)
    options = parser.parse_args()
    results = [fuzz(name, options.seconds) for name in options.only]
    sys.exit(0 if all(results) else 1)
