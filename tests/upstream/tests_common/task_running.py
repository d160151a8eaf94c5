"""Tasks that run with no stored run, as the Task SDK's tests have them."""

from datetime import UTC, datetime
from types import SimpleNamespace

from airflow.sdk import DAG, timezone

from tests_common.sides import side

_USUAL_DATE = datetime(2024, 12, 1, 1, tzinfo=UTC)


def running_instance(
    task,
    dag_id="test_dag",
    run_id="test_run",
    logical_date=_USUAL_DATE,
    start_date=_USUAL_DATE,
    run_type="manual",
    try_number=1,
    map_index=-1,
    task_reschedule_count=0,
    ti_id=None,
    conf=None,
    max_tries=None,
):
    if not task.has_dag():
        task.dag = DAG(dag_id, start_date=datetime(2024, 12, 3, tzinfo=UTC))
    date, start = (timezone.parse(each) if isinstance(each, str) else each for each in (logical_date, start_date))
    run = {"run_id": run_id, "run_type": run_type, "state": "running", "conf": conf, "start_date": start}
    run |= {"logical_date": date, "run_after": date or start, "data_interval": date and (date, date)}
    return side.running_instance(
        task,
        run,
        try_number=try_number,
        max_tries=(task.retries or 0) if max_tries is None else max_tries,
        map_index=-1 if map_index is None else map_index,
        ti_id=ti_id,
        task_reschedule_count=task_reschedule_count,
    )


class TaskRunner:
    """Call it with a task. It then has that run's `state`, `msg`, `error`, `ti`, `context`, `dagrun` and `xcom`."""

    def __init__(self):
        self._pushed = {}
        self.xcom = SimpleNamespace(get=lambda key, **_: self._pushed.get(key), assert_pushed=self._assert_pushed)

    def _assert_pushed(self, key, value, **_):
        assert self._pushed[key] == value

    def __call__(self, task, context_update=None, **arguments):
        now = timezone.utcnow()
        self.ti = running_instance(task, **{"logical_date": now, "start_date": now} | arguments)
        self.context = {**self.ti.get_template_context(), **(context_update or {})}
        self.dagrun = self.context["dag_run"]
        self.state, self.msg, self.error = side.run_running_instance(self.ti, self.context, self._pushed)
        return self.state, self.msg, self.error
