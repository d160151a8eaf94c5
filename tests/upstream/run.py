#!/usr/bin/env python3
"""Runs Airflow's own unit tests under Airflow and under etesian, and compares them test by test.

It exits with 1 if a test that Airflow passes fails here and is not in causes/SUITE.toml, or if an entry there is stale.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

import tomllib

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
VENV = BUILD / "upstream-venv"
SOURCES = (BUILD / "upstream/sources").resolve()
RESULTS = BUILD / "upstream/results"

PROVIDERS = [
    "standard",
    "apache-spark",
    "cncf-kubernetes",
    "common-sql",
    "databricks",
    "http",
    "microsoft-azure",
    "sftp",
    "slack",
    "snowflake",
    "ssh",
]
# Each suite's package, and the folders of its tests.
SUITES = {
    "sdk": ("apache-airflow-task-sdk", [f"tests/task_sdk/{part}" for part in ("definitions", "bases", "io")]),
    **{name: (f"apache-airflow-providers-{name}", ["tests/unit"]) for name in PROVIDERS},
}
KINDS_OF_CAUSE = ("private machinery", "wording")

SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
    "AIRFLOW__CORE__ALLOWED_DESERIALIZATION_CLASSES": "airflow.* tests.* unit.*",
    "AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS": "True",
    "AIRFLOW__SCHEDULER__CREATE_DELTA_DATA_INTERVALS": "True",
    "AIRFLOW__ETESIAN__DIALECT": "3",
    "AWS_ACCESS_KEY_ID": "dummy",
    "AWS_SECRET_ACCESS_KEY": "dummy",
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    # Some tests take their ids from a set.
    "PYTHONHASHSEED": "0",
}
LOOPBACK_ONLY = ["unshare", "--net", "--map-root-user", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]


def source_of(package):
    """Fetches the sdist of the release that requirements.txt pins, since wheels have no tests."""
    pins = dict(line.split("==") for line in (HERE / "requirements.txt").read_text().splitlines() if "==" in line)
    pins["apache-airflow-devel-common"] = "0.1.1"
    folder = SOURCES / f"{package.replace('-', '_')}-{pins[package]}"
    if not folder.exists():
        with tempfile.TemporaryDirectory() as downloads:
            fetch = ["download", "--quiet", "--no-deps", f"--no-binary={package}", f"--dest={downloads}"]
            subprocess.run([sys.executable, "-m", "pip", *fetch, f"{package}=={pins[package]}"], check=True)
            with tarfile.open(next(Path(downloads).iterdir())) as archive:
                archive.extractall(SOURCES, filter="data")
        # It imports the SDK's private API client, for tests that are not run here.
        for init in folder.glob("tests/task_sdk/__init__.py"):
            init.write_text("")
    return folder


def package_settings(home):
    """The standard provider's tests fill virtualenvs with no network. These point pip and uv at a folder of wheels."""
    wheels = (BUILD / "upstream/wheels").resolve()
    if not (wheels / "complete").exists():
        for wanted in "pip setuptools wheel cloudpickle dill pendulum funcsigs", "funcsigs==0.4":
            fetch = ["download", "--quiet", f"--dest={wheels}", *wanted.split()]
            subprocess.run([sys.executable, "-m", "pip", *fetch], check=True)
        (wheels / "complete").touch()
    Path(home, "uv.toml").write_text(f"no-index = true\nfind-links = [{json.dumps(str(wheels))}]\n")
    # Airflow asks uv for `python`, and uv passes over those of virtualenvs.
    Path(home, "python").symlink_to((VENV / "bin/python").resolve())
    for_uv = {"UV_CONFIG_FILE": f"{home}/uv.toml", "PATH": f"{environment(home)['PATH']}:{home}"}
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), **for_uv}


def environment(home):
    path = f"{VENV / 'bin'}:/usr/sbin:/usr/bin:/sbin:/bin"
    return {**SETTINGS, "PATH": path, "HOME": home, "AIRFLOW_HOME": home, "LANG": "C.UTF-8", "USER": "root"}


def migrated_database():
    database = RESULTS / "airflow.db"
    if not database.exists():
        with tempfile.TemporaryDirectory() as home:
            migrate = [*LOOPBACK_ONLY, VENV / "bin/python", "-m", "airflow", "db", "migrate"]
            subprocess.run(migrate, env=environment(home), check=True, stdout=subprocess.DEVNULL)
            shutil.copy(Path(home, "airflow.db"), database)
    return database


def run_pytest(suite, side, arguments, only=None):
    """Adds the outcomes to those of earlier runs. `only` names the tests to run."""
    package, folders = SUITES[suite]
    source = source_of(package)
    with tempfile.TemporaryDirectory() as home:
        variables = environment(home) | {
            "PYTHONPATH": f"{HERE}:{source / 'tests'}",
            "UPSTREAM_SIDE": side,
            "UPSTREAM_OUTCOMES": f"{home}/outcomes.json",
            "UPSTREAM_HELPERS": str(source_of("apache-airflow-devel-common") / "src/tests_common"),
        }
        if suite == "standard":
            variables |= package_settings(home)
        options = ["-c", HERE / "pytest.ini", f"--rootdir={source}", "-p", "tests_common.pytest_plugin"]
        if side == "airflow":
            python = [VENV / "bin/python"]
            shutil.copy(migrated_database(), home)
        else:
            python = [VENV / "bin/etesian", "python"]
        # The SDK's conftest.py files only set up Airflow's own logging and supervisor.
        options.append("--noconftest" if (suite, side) == ("sdk", "etesian") else f"--confcutdir={source}")
        if only is not None:
            Path(home, "only.json").write_text(json.dumps(only))
            variables["UPSTREAM_ONLY"] = f"{home}/only.json"
            folders = sorted({file_of(test) for test in only})
        command = [*LOOPBACK_ONLY, *python, "-m", "pytest", *options, *folders, *arguments]
        if subprocess.run(command, cwd=source, env=variables, stdin=subprocess.DEVNULL).returncode not in (0, 1, 5):
            sys.exit(f"pytest could not run the suite {suite} under {side}")
        found = json.loads(Path(home, "outcomes.json").read_text())
    # A file that can no longer be collected takes its tests' earlier outcomes with it.
    earlier = {test: outcome for test, outcome in outcomes(suite, side).items() if file_of(test) not in found}
    (RESULTS / f"{suite}.{side}.json").write_text(json.dumps(earlier | found, indent=1))


def outcomes(suite, side):
    """For each test, or each file that could not be collected: "passed", "skipped", or its error."""
    path = RESULTS / f"{suite}.{side}.json"
    return json.loads(path.read_text()) if path.exists() else {}


def file_of(test):
    return test.partition("::")[0]


def passed_by_airflow(suite):
    return [test for test, outcome in outcomes(suite, "airflow").items() if outcome == "passed"]


def failures(suite):
    ours = outcomes(suite, "etesian")
    found = {test: ours.get(test) or ours.get(file_of(test), "not run") for test in passed_by_airflow(suite)}
    return {test: outcome for test, outcome in found.items() if outcome != "passed"}


def causes(suite):
    """The kind of cause for each pattern. In a pattern only `*` is special, and the folders may be left out."""
    path = HERE / f"causes/{suite}.toml"
    listed = tomllib.loads(path.read_text())["cause"] if path.exists() else []
    for cause in listed:
        if cause["kind"] not in KINDS_OF_CAUSE or not cause["why"]:
            sys.exit(f"{path}: a cause needs a `why`, and a `kind` of {' or '.join(KINDS_OF_CAUSE)}")
    return {pattern: cause["kind"] for cause in listed for pattern in cause["tests"]}


def matches(test, pattern):
    """A test's name stands for all of its parameters."""
    pattern = "*/" + pattern.replace("[", "[[]")
    return fnmatchcase(test, pattern) or fnmatchcase(test.partition("[")[0], pattern)


def unexplained(suite):
    listed = causes(suite)
    return {test: error for test, error in failures(suite).items() if not any(matches(test, each) for each in listed)}


def report(suite):
    failed, listed, left = failures(suite), causes(suite), unexplained(suite)
    by_error = defaultdict(list)
    for test, error in left.items():
        by_error[error].append(test)
    for error, tests in sorted(by_error.items(), key=lambda item: -len(item[1])):
        print(f"{len(tests):4} {error}", *tests[:3], sep="\n       ")
    stale = [pattern for pattern in listed if not any(matches(test, pattern) for test in failed)]
    for pattern in stale:
        print(f"stale: {pattern} is listed, but no such test fails")
    kinds = Counter(next((kind for each, kind in listed.items() if matches(test, each)), "") for test in failed)
    wanted = len(passed_by_airflow(suite))
    explained = ", ".join(f"{kinds[kind]} {kind}" for kind in KINDS_OF_CAUSE)
    print(
        f"{suite}: Airflow passes {wanted} of {len(outcomes(suite, 'airflow'))}. "
        f"etesian passes {wanted - len(failed)} of those; {explained}, {len(left)} unexplained"
    )
    return wanted > 0 and not left and not stale


def main():
    parser = argparse.ArgumentParser(description=__doc__, epilog="Arguments after -- go to pytest.")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all")
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--airflow", action="store_true", help="run again the tests that Airflow did not pass")
    step.add_argument("--unexplained", action="store_true", help="run again only the failures that have no cause")
    step.add_argument("--report", action="store_true", help="run nothing, and compare the last outcomes")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given, arguments = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    suites = given.suites or list(SUITES)
    if unknown := set(suites) - set(SUITES):
        parser.error(f"no suite is called {', '.join(sorted(unknown))}")
    RESULTS.mkdir(parents=True, exist_ok=True)
    for suite in [] if given.report else suites:
        if not (theirs := outcomes(suite, "airflow")):
            run_pytest(suite, "airflow", [])
        elif given.airflow:
            run_pytest(
                suite, "airflow", arguments, [test for test in theirs if theirs[test] not in ("passed", "skipped")]
            )
        wanted = list(unexplained(suite)) if given.unexplained else passed_by_airflow(suite)
        if wanted and not given.airflow:
            run_pytest(suite, "etesian", arguments, wanted)
    return 0 if all([report(suite) for suite in suites]) else 1  # noqa: C419 (every suite is reported)


if __name__ == "__main__":
    sys.exit(main())
