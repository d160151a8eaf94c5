"""`with dag_maker(...) as dag:` builds a DAG and stores it. The maker then makes its runs and runs its tasks."""

from datetime import UTC, datetime, timedelta

import pendulum
from airflow.sdk import DAG
from airflow.utils.types import DagRunType

from tests_common.sides import side

_NOT_GIVEN = object()


class DagMaker:
    def __init__(self, module):
        self._module = module

    @property
    def session(self):
        return side.session()

    def __call__(self, dag_id="test_dag", schedule=timedelta(days=1), serialized=None, session=None, **arguments):
        in_defaults = (arguments.get("default_args") or {}).get("start_date")
        usual = getattr(self._module, "DEFAULT_DATE", datetime(2016, 1, 1, tzinfo=UTC))
        self.start_date = arguments["start_date"] = arguments.get("start_date") or in_defaults or usual
        self.dag = DAG(dag_id, schedule=schedule, **arguments)
        self.dag.fileloc = self._module.__file__
        self.dag_run = None
        return self

    def __enter__(self):
        return self.dag.__enter__()

    def __exit__(self, kind, *error):
        self.dag.__exit__(kind, *error)
        if kind is None:
            self.sync_dagbag_to_db()

    def sync_dagbag_to_db(self):
        self.serialized_dag = side.store_dag(self.dag)

    def create_dagrun(self, *, logical_date=_NOT_GIVEN, run_type=None, run_id=None, **arguments):
        date = arguments.pop("execution_date", self.start_date) if logical_date is _NOT_GIVEN else logical_date
        date = date and pendulum.instance(date)
        if "data_interval" not in arguments:
            arguments["data_interval"] = date and side.manual_interval(self.dag, date)
        usual = {"state": "running", "start_date": self.start_date, "run_after": date or datetime.now(UTC)}
        run_id = run_id or (f"{DagRunType(run_type).value}__{usual['run_after'].isoformat()}" if run_type else "test")
        run_type = DagRunType(run_type or DagRunType.MANUAL)
        self.dag_run = side.create_run(
            self.dag, run_id=run_id, run_type=run_type, logical_date=date, **usual | arguments
        )
        return self.dag_run

    def create_ti(self, task_id, dag_run=None, dag_run_kwargs=None, map_index=-1):
        run = dag_run or self.create_dagrun(**dag_run_kwargs or {})
        return run.get_task_instance(task_id, map_index=map_index)

    def run_ti(self, task_id, dag_run=None, dag_run_kwargs=None, map_index=-1, **options):
        ti = self.create_ti(task_id, dag_run, dag_run_kwargs, map_index)
        side.run_instance(ti, self.dag.get_task(task_id), **options)
        return ti
