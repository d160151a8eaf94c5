#!/usr/bin/env python3
"""Compare etesian with Airflow on Airflow's own example DAGs: task ids, edges and the states that a run ends in.

FOLDER is the `example_dags` folder of an installed package, and RELEASE names its recording in this folder.
Everything runs in a network namespace that has only loopback. On both sides `random.choice` takes the first option.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

from run_cases import differences  # noqa: E402

# These are loaded and compared, but not run.
NOT_RUN = {
    "example_hitl_.*": "needs a person",
    "example_external_task_marker_child": "waits ten minutes for a task group that its parent lacks",
    "example_external_task": "waits for a run that only a scheduler would start",
    "example_retry_policy": "waits for minutes between its tries",
    "example_sensors": "Airflow's dag.test() ignores the timeouts of deferred tasks, and waits an hour",
    r"example_subdag_operator.*": "waits for a SubDAG's run, which only a scheduler would start",
}
# Another example gives its inlet's URI a second name. Airflow 3 then disables one of the two, and fails its tasks.
ENDS_DIFFERENTLY = {"runs/read_asset_event"}
# It needs Airflow 3.4, and is an import error on both sides.
NOT_LOADED = {"example_asset_sensor.py"}


def observe(cli, folder, release, jobs, pattern):
    """The edges of every DAG, and the states of a run of those whose ids match."""
    pattern = f"(?!({'|'.join(NOT_RUN)})$)({pattern})"
    is_etesian = Path(cli).name == "etesian"
    python = [cli, "python"] if is_etesian else [str(Path(cli).with_name("python"))]
    with tempfile.TemporaryDirectory(prefix="examples-") as home:
        Path(home, "sitecustomize.py").write_text("import random\nrandom.choice = lambda options: options[0]\n")
        # Airflow 2's examples leave out their virtualenv tasks unless this can be imported. Offline, they fail anyway.
        Path(home, "virtualenv.py").touch()
        Path(home, "plugins").mkdir()
        for plugin in folder.glob("plugins/*.py"):
            if "listener" in plugin.name:
                continue
            Path(home, "plugins", plugin.name).write_text(f"from airflow.example_dags.plugins.{plugin.stem} import *\n")
        env = {
            "PATH": f"{Path(cli).parent}:/usr/bin:/bin:/sbin",
            "HOME": home,
            "AIRFLOW_HOME": home,
            "AIRFLOW__CORE__DAGS_FOLDER": str(folder),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
            "AIRFLOW__ETESIAN__DIALECT": "2" if release.startswith("airflow-2") else "3",
            "AIRFLOW_CONN_FS_DEFAULT": '{"conn_type": "fs", "extra": {"path": "/"}}',
            "PYTHONPATH": os.pathsep.join([home, str(folder).rpartition("/airflow/")[0]]),
            "PIP_RETRIES": "0",
        }
        out = Path(home, "observed.json")
        steps = [[cli, "db", "migrate"], [cli, "dags", "reserialize"]]
        for step in (*steps, [*python, HERE / "observe.py", folder, out, str(jobs), pattern]):
            offline = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
            subprocess.run(
                [*offline, *step], env=env, cwd=home, stdin=subprocess.DEVNULL, stdout=sys.stderr, check=True
            )
        return json.loads(out.read_text())


def compare(cli, folder, release, jobs=1, pattern=".*"):
    """Each way in which etesian departs from the recording."""
    recorded = json.loads((HERE / f"{release}.json").read_text())
    observed = observe(cli, folder, release, jobs, pattern)
    for file, error in observed["import_errors"].items():
        if file not in NOT_LOADED:
            yield f"{file}: {error}"
    for part in ("edges", "runs"):
        # The Kubernetes examples define their DAGs only where that library is installed, so etesian may have more.
        for dag_id, expected in recorded[part].items():
            if f"{part}/{dag_id}" not in ENDS_DIFFERENTLY and (part == "edges" or re.fullmatch(pattern, dag_id)):
                yield from differences(expected, observed[part].get(dag_id), f"{part}/{dag_id}")


def record(cli, folder, release, pattern):
    """Runs that the pattern leaves out stay as they were."""
    file = HERE / f"{release}.json"
    observed = observe(cli, folder, release, 1, pattern)
    assert observed["import_errors"].keys() <= NOT_LOADED
    earlier = json.loads(file.read_text())["runs"] if file.exists() else {}
    parts = []
    for part, dags in (("edges", observed["edges"]), ("runs", earlier | observed["runs"])):
        lines = (f"  {json.dumps(key)}: {json.dumps(dags[key], sort_keys=True)}" for key in sorted(dags))
        parts.append(f' "{part}": {{\n' + ",\n".join(lines) + "\n }")
    file.write_text("{\n" + ",\n".join(parts) + "\n}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cli", required=True, type=os.path.abspath, help="the airflow or etesian executable")
    parser.add_argument("--record", action="store_true", help="store Airflow's results instead of comparing")
    parser.add_argument("--run", default=".*", metavar="REGEX", help="the DAGs to run; all are loaded")
    parser.add_argument("-j", type=int, default=8, metavar="N", help="DAGs for etesian to run at once")
    parser.add_argument("release", metavar="RELEASE")
    parser.add_argument("folder", type=lambda path: Path(path).absolute(), metavar="FOLDER")
    args = parser.parse_args()
    if args.record:
        return record(args.cli, args.folder, args.release, args.run)
    found = list(compare(args.cli, args.folder, args.release, args.j, args.run))
    print(*found, f"{len(found)} differences", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
