"""The figures as Markdown, each beside its goal."""

import os
import platform
from dataclasses import dataclass
from pathlib import Path

from bench.measure import Figures, Sizes


@dataclass(frozen=True)
class Row:
    key: str
    title: str
    unit: str = "ms"
    at_most: float | None = None
    times_faster: float | None = None


ROWS = [
    Row("tasks_test.bash", "`tasks test`, Bash task (native)", times_faster=20),
    Row("tasks_test.edited", "`tasks test`, Bash task (native), file just edited", times_faster=20),
    Row("tasks_test.bash_subclass", "`tasks test`, Bash subclass (forked interpreter)", times_faster=20),
    Row("tasks_test.python", "`tasks test`, Python task (forked interpreter)"),
    Row("dags_test.bash", "`dags test`, Bash chain: whole command, per task", at_most=5),
    Row("dags_test.python", "`dags test`, Python chain: whole command, per task", at_most=10),
    Row("dags_test_gap.bash", "`dags test`, Bash chain: median from task to task", at_most=5),
    Row("dags_test_gap.python", "`dags test`, Python chain: median from task to task", at_most=10),
    Row("service_gap.bash", "`standalone`, Bash chain: median from task to task", at_most=5),
    Row("service_gap.python", "`standalone`, Python chain: median from task to task", at_most=10),
    Row("idle.new", "`standalone`, idle after its first task", "MB", at_most=60),
    Row("idle.used", "`standalone`, idle after both chains", "MB", at_most=60),
    Row("sensors", "`standalone`, added by the waiting sensors", "MB", at_most=50),
]


def amount(value: float, unit: str) -> str:
    return f"{value:,.{0 if abs(value) >= 100 else 1}f} {unit}"


def goal(row: Row, ours: float, theirs: float | None) -> str:
    if row.at_most is not None:
        return f"at most {row.at_most:g} {row.unit}: {'met' if ours <= row.at_most else '**missed**'}"
    if row.times_faster is not None and theirs is not None:
        return f"{row.times_faster:g} times faster: {'met' if theirs >= ours * row.times_faster else '**missed**'}"
    return ""


def table(ours: Figures, theirs: Figures) -> str:
    lines = ["| Figure | etesian | Airflow | Ratio | Goal |", "|---|--:|--:|--:|---|"]
    for row in ROWS:
        our, their = ours[row.key], theirs.get(row.key)
        # Airflow has fewer tasks to spread its start-up over.
        comparable = not row.key.startswith("dags_test.")
        cells = [
            row.title,
            amount(our, row.unit),
            "" if their is None else amount(their, row.unit),
            f"{their / our:,.0f}" if their and comparable else "",
            goal(row, our, their),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def describe_sizes(engine: str, sizes: Sizes) -> str:
    return (
        f"- {engine}: `tasks test` {sizes.repeats} times, chains of {sizes.test_chain:,} tasks under `dags test` and "
        f"{sizes.service_chain:,} under `standalone`, {sizes.sensors:,} sensors."
    )


def describe_machine(floor: Figures, load: float) -> str:
    details = Path("/proc/cpuinfo").read_text().splitlines()
    names = (line.partition(": ")[2] for line in details if line.startswith("model name"))
    return (
        f"- Machine: {len(os.sched_getaffinity(0))} cores of {next(names, platform.machine())}, "
        f"Python {platform.python_version()}, load {load:.1f} at the start.\n"
        f"- Floor, with no engine: {floor['bash']:.2f} ms from one Bash process to the next, {floor['python']:.2f} ms "
        f"from one forked interpreter to the next, {floor['commit']:.2f} ms for a synced SQLite commit."
    )
