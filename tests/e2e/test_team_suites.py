"""Suites written for Airflow. Each file of team_suites also passes under the release of Airflow that it names."""

from pathlib import Path

import pytest

SUITES = sorted((Path(__file__).parent / "team_suites").glob("*.py"))


@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_the_suite_passes_unedited(home, suite):
    home.write(suite.name, suite.read_text())
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    assert " passed" in home.run("python", "-m", "pytest", "-q", f"dags/{suite.name}", env=env, timeout=240).stdout
