"""Measures etesian beside Airflow, Prefect and Dagster, and prints Markdown tables. Run it on a quiet machine."""

import os
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from bench import chart, commands, floor, others, postgres, report, rivals, scale, service
from bench.engine import BenchError, Home
from bench.figures import Figures
from bench.options import command_line

PARTS = ("service", "scale", "commands")


@dataclass
class Bench:
    etesian: Path
    folder: Path
    alone: bool
    tiny: bool

    def home(self, what: str, cli: Path | None = None, settings: dict[str, str] | None = None) -> Home:
        print(f"Measuring {what}", file=sys.stderr)
        return Home(cli or self.etesian, Path(tempfile.mkdtemp(dir=self.folder)), settings)

    def airflow(self, release: str, server: postgres.Postgres, sizes: service.Sizes) -> dict[str, Figures]:
        programs = rivals.programs(f"airflow-{release}")
        name = f"Airflow {rivals.version(programs, 'apache-airflow')}"
        key = release.replace(".", "_")

        def home(what: str, database: str, settings: dict[str, str]) -> Home:
            return self.home(what, programs / "airflow", settings | server.new_database(database))

        figures = {
            name: service.shapes(home(name, f"plain_{key}", {}), sizes),
            f"{name}, tuned": service.shapes(home(f"{name}, tuned", f"tuned_{key}", rivals.AIRFLOW_TUNING), sizes),
        }
        # Only tuned: by default it reads the first files again before it has reached the last.
        figures[f"{name}, tuned"]["load"] = service.first_load(
            home(f"{name}'s first load", f"load_{key}", rivals.AIRFLOW_TUNING),
            sizes.files,
            lambda: int(server.query("SELECT count(*) FROM dag", f"load_{key}")),
        )
        return figures

    def engines(self) -> dict[str, Figures]:
        sizes = service.Sizes(3, 3, 3, 0.2) if self.tiny else service.Sizes(chain=200, fan=2000, files=1000)
        figures = {"etesian": service.shapes(self.home("etesian"), sizes)}
        home = self.home("etesian's first load")
        figures["etesian"]["load"] = service.first_load(home, sizes.files, lambda: home.count("dag"))
        if self.alone:
            return figures
        # The same files, since each of Airflow's tasks imports its file. Running them out would take over an hour.
        fewer = replace(sizes, samples=(12, 96), settle_s=sizes.settle_s / 2)
        with postgres.server() as server:
            for release in rivals.AIRFLOW, "newest":
                figures |= self.airflow(release, server, fewer)
        for other in others.PREFECT, others.DAGSTER:
            programs = rivals.programs(other.package)
            name = f"{other.package.title()} {rivals.version(programs, other.package)}"
            print(f"Measuring {name}", file=sys.stderr)
            counts = min(sizes.chain, other.chain), min(sizes.fan, other.fan)
            figures[name] = others.measure(other, programs, self.folder / other.package, *counts)
        return figures

    def scale(self) -> str:
        dags, tasks, instances, sensors = (10, 100, 1000, 2) if self.tiny else (1000, 10_000, 1_000_000, 10_000)
        watch_s = 1 if self.tiny else 60

        def at(times: int) -> Figures:
            return (
                scale.many_files(self.home(f"{times * dags:,} files"), times * dags, watch_s)
                | scale.due_together(self.home(f"{times * dags:,} DAGs due at once"), times * dags)
                | scale.large_dag(self.home(f"a DAG of {times * tasks:,} tasks"), times * tasks)
                | scale.long_history(self.home(f"{times * instances:,} stored task instances"), times * instances)
            )

        usual = at(1) | scale.waiting_sensors(self.home("waiting sensors"), sensors, watch_s / 12)
        return report.scale(usual, at(10), dags, tasks, instances, sensors)

    def commands(self) -> str:
        ours = commands.measure(self.home("etesian's commands"), commands.Sizes(*((1, 3) if self.tiny else (21, 1000))))
        if self.alone:
            return report.commands(ours, {})
        home = self.home("Airflow's commands", rivals.programs(f"airflow-{rivals.AIRFLOW}") / "airflow")
        return report.commands(ours, commands.measure(home, commands.Sizes(*((1, 3) if self.tiny else (3, 20)))))


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS, help="what to measure; all by default")
    parser.add_argument("--alone", action="store_true", help="measure no other engine")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the engines side by side in this SVG file")
    parser.add_argument("--tiny", action="store_true", help="use sizes that only show that the benchmark works")
    args = parser.parse_args()
    if args.chart and "service" not in args.parts:
        parser.error("--chart needs the part 'service'")

    with tempfile.TemporaryDirectory(prefix="bench-") as folder:
        bench = Bench(args.etesian, Path(folder), args.alone, args.tiny)
        load = os.getloadavg()[0]
        bare = floor.measure(bench.folder)
        print(report.machine(bare, load), flush=True)
        if "service" in args.parts:
            figures = bench.engines()
            print("", report.engines(figures), "", report.service_targets(figures, bare), sep="\n", flush=True)
            if args.chart:
                args.chart.write_text(chart.draw(figures))
        if "scale" in args.parts:
            print("", bench.scale(), sep="\n", flush=True)
        if "commands" in args.parts:
            print("", bench.commands(), sep="\n", flush=True)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
