"""The figures as Markdown, each beside its target."""

import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path

from bench.figures import Figures


def number(value: float) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1 if abs(value) >= 1 else 2}f}"


def table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heading, ["---"] * len(heading), *rows])


def at_most(title: str, value: float, limit: float, unit: str) -> list[str]:
    return [title, f"{number(value)} {unit}", f"at most {limit:,g}", "met" if value <= limit else "**missed**"]


def at_least(title: str, value: float, limit: float, unit: str) -> list[str]:
    return [title, f"{number(value)} {unit}", f"at least {limit:,g}", "met" if value >= limit else "**missed**"]


def targets(rows: Iterable[Sequence[str]]) -> str:
    return table(["Figure", "Measured", "Target", ""], rows)


def machine(floor: Figures, load: float) -> str:
    details = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in details if line.startswith("model name"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {next(names, platform.machine())}, Python "
        f"{platform.python_version()}, load {load:.1f} at the start. The floor, one `bash -c true` and one synced "
        f"commit, is {floor['step']:.2f} ms. All cores together spawn Bash {floor['spawns']:,.0f} times a second."
    )


def engines(figures: dict[str, Figures]) -> str:
    columns = {
        "gap.bash": "Bash chain, ms",
        "gap.python": "Python chain, ms",
        "rate.bash": "Bash tasks a second",
        "rate.python": "Python tasks a second",
        "idle": "Idle, MB",
        "load": "First load, s",
    }
    rows = ([name, *(number(own[key]) if key in own else "" for key in columns)] for name, own in figures.items())
    return table(["Engine", *columns.values()], rows)


def service_targets(figures: dict[str, Figures], floor: Figures) -> str:
    """Each ratio to Airflow is to whichever of its releases and settings did best at that."""
    ours = figures["etesian"]
    rows = [
        at_most("Bash chain, against the floor", ours["gap.bash"] / floor["step"], 2.5, "times"),
        at_most("Python chain, against the floor", ours["gap.python"] / floor["step"], 5, "times"),
        at_least("parallel Bash tasks, against bare spawning", ours["rate.bash"] / floor["spawns"], 0.5, "times"),
        at_most("idle, after both chains", ours["idle"], 60, "MB"),
    ]
    for title, key, goal in [
        ("Bash chain", "gap.bash", 200),
        ("Python chain", "gap.python", 100),
        ("parallel Bash tasks", "rate.bash", 75),
        ("parallel Python tasks", "rate.python", 35),
        ("first load", "load", 4),
    ]:
        ratios = [
            ours[key] / theirs[key] if key.startswith("rate") else theirs[key] / ours[key]
            for name, theirs in figures.items()
            if name.startswith("Airflow") and key in theirs
        ]
        if ratios:
            rows.append(at_least(f"{title}, against the best Airflow", min(ratios), goal, "times faster"))
    return targets(rows)


def commands(ours: Figures, theirs: Figures) -> str:
    rows = []
    for key, title in {
        "tasks_test.bash": "`tasks test`, Bash task (native)",
        "tasks_test.edited": "the same, with the file just edited",
        "tasks_test.bash_subclass": "`tasks test`, Bash subclass (forked interpreter)",
    }.items():
        if theirs:
            both = f"{title}: {number(ours[key])} ms against Airflow's {number(theirs[key])}"
            rows.append(at_least(both, theirs[key] / ours[key], 20, "times faster"))
        else:
            rows.append([title, f"{number(ours[key])} ms", "", ""])
    for kind, limit in ("Bash", 5), ("Python", 10):
        gap = f"dags_test_gap.{kind.lower()}"
        versus = f" (Airflow: {number(theirs[gap])} ms)" if theirs else ""
        rows.append(at_most(f"`dags test`, {kind} chain, from task to task{versus}", ours[gap], limit, "ms"))
        rows.append(
            at_most("the same, as a share of the whole command", ours[f"dags_test.{kind.lower()}"], limit, "ms")
        )
    return targets(rows)


def scale(usual: Figures, tenfold: Figures, dags: int, tasks: int, instances: int, sensors: int) -> str:
    rows = [
        at_least("Empty tasks", usual["empty_rate"], 20_000, "a second"),
        at_most(f"idle with {dags:,} DAGs", usual["idle"], 150, "MB"),
        at_most("the same, processor time", usual["idle_share"], 1, "% of a core"),
        at_most("restart with none changed, until a task runs", usual["restart"], 1, "s"),
        at_most(f"{dags:,} DAGs due at once, until every run is stored", usual["due"], 1, "s"),
        at_most(f"added by {sensors:,} waiting sensors", usual["sensors"], 50, "MB"),
    ]
    if not tenfold:
        return targets(rows)
    growth = []
    # The last three should not grow at all: their item is the task that runs, not the one that is stored.
    for title, key, unit, items in [
        (f"{dags:,} files: first load", "load", "s", 10),
        ("restart", "restart", "s", 10),
        ("idle", "idle", "MB", 10),
        ("idle processor time", "idle_share", "%", 10),
        ("all due at once", "due", "s", 10),
        (f"a DAG of {tasks:,} tasks: load", "large.load", "s", 10),
        ("run", "large.run", "s", 10),
        ("peak memory of the main process", "large.peak", "MB", 10),
        (f"{instances:,} stored task instances: restart", "history.restart", "s", 1),
        ("between chained tasks", "history.gap", "ms", 1),
        ("idle", "history.idle", "MB", 1),
    ]:
        verdict = at_most(title, tenfold[key] / items / usual[key], 1.5, "times")
        growth.append([title, f"{number(usual[key])} {unit}", f"{number(tenfold[key])} {unit}", verdict[1], verdict[3]])
    heading = ["Figure", "At that size", "At ten times", "For each item", "At most 1.5"]
    return f"{targets(rows)}\n\n{table(heading, growth)}"
