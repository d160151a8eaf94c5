"""The hand-over that docs/migrating.md describes, with the policy as it is printed there."""

import re
import textwrap
from pathlib import Path

from operator_kit import start, write_dag

GUIDE = Path(__file__).resolve().parents[2] / "docs/migrating.md"


def test_the_dates_that_airflow_ran_are_not_run_again(home):
    policy = home.path / "config/airflow_local_settings.py"
    policy.parent.mkdir()
    policy.write_text(textwrap.dedent(re.search(r"```python\n(.*?) *```", GUIDE.read_text(), re.DOTALL)[1]))
    body = 'BashOperator(task_id="bill", bash_command="echo {{ ds }} >> $OUT/billed", depends_on_past=True)'
    dates = 'schedule_interval="@daily", end_date=datetime(2024, 3, %d), '
    dates += 'default_args={"start_date": datetime(2024, 1, 1)}'
    write_dag(home, "my_dag", body, arguments=dates % 6)
    start(home, "my_dag")
    home.finished_runs("my_dag", 2)
    assert home.lines("billed") == ["2024-03-05", "2024-03-06"]

    home.stop()
    policy.unlink()
    write_dag(home, "my_dag", body, arguments=dates % 7)
    start(home, "my_dag")
    home.finished_runs("my_dag", 3)
    assert home.lines("billed") == ["2024-03-05", "2024-03-06", "2024-03-07"]
