"""Measures etesian beside Apache Airflow, and prints a Markdown table. Run it on a quiet machine."""

import argparse
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from bench import measure, report
from bench.engine import BenchError
from bench.measure import Sizes

AIRFLOW_VERSION = "3.1.8"
ETESIAN_SIZES = Sizes(repeats=21, test_chain=1000, service_chain=200, sensors=10_000, settle_s=10)
# Airflow takes about a second a task, and five a command, so it would need hours to start the sensors.
AIRFLOW_SIZES = Sizes(repeats=3, test_chain=20, service_chain=15, sensors=0, settle_s=10)
TINY_SIZES = Sizes(repeats=1, test_chain=3, service_chain=3, sensors=2, settle_s=0.2)


def install_airflow() -> Path:
    """Airflow's command, from a virtualenv in the user's cache that is made on first use."""
    folder = Path(os.environ.get("XDG_CACHE_HOME", "~/.cache")).expanduser() / f"etesian/airflow-{AIRFLOW_VERSION}"
    if not (folder / "installed").exists():
        print(f"Installing Airflow into {folder}", file=sys.stderr)
        venv.create(folder, with_pip=True)
        packages = [f"apache-airflow=={AIRFLOW_VERSION}", "sqlalchemy<2.1"]
        subprocess.run([folder / "bin/pip", "install", "--quiet", *packages], stdout=sys.stderr, check=True)
        (folder / "installed").touch()
    return folder / "bin/airflow"


def executable(text: str) -> Path:
    if not (os.path.isfile(text) and os.access(text, os.X_OK)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable file")
    return Path(text).absolute()


def name_and_version(name: str, cli: Path, folder: Path) -> str:
    env = os.environ | {"AIRFLOW_HOME": str(folder / "version")}
    printed = subprocess.run([cli, "version"], env=env, capture_output=True, text=True, check=True).stdout
    return f"{name} {printed.split()[-1]}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--etesian", type=executable, required=True, metavar="PATH", help="the etesian command")
    reference = parser.add_mutually_exclusive_group()
    reference.add_argument(
        "--airflow",
        type=executable,
        metavar="PATH",
        help=f"the airflow command; by default {AIRFLOW_VERSION} is installed",
    )
    reference.add_argument("--no-airflow", action="store_true", help="measure etesian alone")
    parser.add_argument("--tiny", action="store_true", help="use sizes that only show that the benchmark works")
    args = parser.parse_args()

    engines = [("etesian", args.etesian, ETESIAN_SIZES)]
    if not args.no_airflow:
        engines.append(("Airflow", args.airflow or install_airflow(), AIRFLOW_SIZES))
    with tempfile.TemporaryDirectory(prefix="bench-") as temporary:
        folder = Path(temporary)
        load = os.getloadavg()[0]
        notes = [report.describe_machine(measure.floor(folder), load)]
        figures = {}
        for name, cli, full_sizes in engines:
            sizes = TINY_SIZES if args.tiny else full_sizes
            figures[name] = measure.engine(cli, folder / name, sizes)
            notes.append(report.describe_sizes(name_and_version(name, cli, folder), sizes))
    print(report.table(figures["etesian"], figures.get("Airflow", {})), "", *notes, sep="\n")


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
