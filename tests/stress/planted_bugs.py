"""Plants one bug at a time in a copy of the tree, and names the first seed with which the simulator catches it."""

import argparse
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
COPY = ROOT / "build/planted"
# The file in src/core, some text of it, and what replaces that.
BUGS = {
    "a limit admits one task too many": (
        "ready_queue.cpp",
        "demand.units > demand.capacity -",
        "demand.units > 1L + demand.capacity -",
    ),
    "a freed slot wakes nobody": ("ready_queue.cpp", "    let_one_through(demand.limit);", ""),
    "all_done doesn't wait": (
        "rules.cpp",
        "AllDone:\n      return once_all_end(up);",
        "AllDone:\n      return go_ahead;",
    ),
    "depends_on_past accepts a failure": (
        "rules.cpp",
        "instance->state == TaskState::Skipped)",
        "is_finished(instance->state))",
    ),
    "a retry too many": (
        "rules.cpp",
        "instance.try_number < last_try(instance)",
        "instance.try_number <= last_try(instance)",
    ),
    "a mapped parent doesn't wake its instances": (
        "run_graph.cpp",
        "return recount(below.upstream) || setups_differ;",
        "return (recount(below.upstream) || setups_differ) && false;",
    ),
    "a teardown waits only for its parents": ("dependencies.cpp", "if (in_scope > 0)", "if (in_scope < 0)"),
    "the end of its scope doesn't wake a teardown": (
        "run_graph.cpp",
        ": node.task->teardowns)",
        ": std::vector<int>())",
    ),
    "one_failed looks at the first item's parent": (
        "dependencies.cpp",
        "upstream.add(parent.visible_state);",
        """const bool is_misled = task.trigger_rule == TriggerRule::OneFailed && !summary.instances.empty();
        const TaskNode& item = is_misled ? graph[summary.instances[0]] : node;
        upstream.add(graph[graph.counterpart(item, task.upstream[at])].visible_state);
        """,
    ),
    "clearing one item clears them all": (
        "relatives.cpp",
        "? indexes : MapIndexes{};",
        "? MapIndexes{} : MapIndexes{};",
    ),
    "a mark moves a task's end": ("run_records.cpp", "instance.end_date.value_or(now)", "now"),
    "a retry restarts a sensor's timeout": (
        "active_run_tries.cpp",
        "  record.reschedules = 0;",
        "  record.reschedules = 0;\n  record.first_reschedule_date.reset();",
    ),
    "a deferred task gets a second trigger": ("active_run_waits.cpp", "  if (record.attempt_id) return;", ""),
    "an asset's update wakes no DAG": (
        "active_run_tries.cpp",
        "for (const std::string& consumer : done.consumers) context_.agenda.wake(consumer);",
        "",
    ),
    "an edit doesn't reach runs that are going on": (
        "dag_schedule.cpp",
        "std::tuple(of.version, of.is_current()",
        "std::tuple(of.is_current()",
    ),
    "a new leader forgets callbacks that are owed": (
        "core.cpp",
        "history.unfinished_callbacks()) context_->callbacks.add(callback);",
        "std::vector<Callback>()) context_->callbacks.add(callback);",
    ),
}


def build():
    subprocess.run(["cmake", "--build", "--preset", "simulator"], cwd=COPY, check=True, stdout=subprocess.DEVNULL)


def first_failure(seeds):
    for seed in range(seeds):
        run = subprocess.run([COPY / "build/simulator/bin/simulator", str(seed), "1"], capture_output=True, text=True)
        if run.returncode != 0:
            return run.stdout.partition(" (")[0].partition("\n")[0] or f"seed {seed}: {run.stderr.strip()}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments go to cmake.")
    parser.add_argument("--seeds", type=int, default=2000)
    options, for_cmake = parser.parse_known_args()
    for name in ("cmake", "include", "python", "src", "tests", "web"):
        shutil.rmtree(COPY / name, ignore_errors=True)
        shutil.copytree(
            ROOT / name, COPY / name, ignore=shutil.ignore_patterns("node_modules"), copy_function=shutil.copy
        )
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(ROOT / name, COPY)
    # Most bugs are caught within a few seeds, so the time goes on compiling.
    configure = ["cmake", "--preset", "simulator", "-DCMAKE_CXX_FLAGS_DEBUG=-O0", *for_cmake]
    subprocess.run(configure, cwd=COPY, check=True, stdout=subprocess.DEVNULL)
    build()
    assert not first_failure(20), "the simulator fails with no bug planted"
    missed = 0
    for bug, (name, right, wrong) in BUGS.items():
        file = COPY / "src/core" / name
        text = file.read_text()
        assert text.count(right) == 1, f"{name} no longer has {right!r}"
        file.write_text(text.replace(right, wrong))
        build()
        file.write_text(text)
        failure = first_failure(options.seeds)
        missed += failure is None
        print(f"{bug}: {failure or 'MISSED'}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main()
