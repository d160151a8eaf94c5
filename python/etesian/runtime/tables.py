"""The tables of Airflow's that a session can read, with the columns of both 2.11 and 3.3."""

from __future__ import annotations


class Table:
    """`columns` and `unrecorded` are words of the form `name` or `name:type`; a column with no type is text."""

    def __init__(self, name: str, key: str, columns: str, unrecorded: str = "", others: str = "", writes: str = ""):
        self.name = name
        # What tells rows apart in the engine, whatever Airflow's primary key is.
        self.key = tuple(key.split())
        self.types = {word.partition(":")[0]: word.partition(":")[2] for word in f"{columns} {unrecorded}".split()}
        # Airflow has values in these and etesian has none. They read as null, and a query cannot depend on them.
        self.unrecorded = frozenset(word.partition(":")[0] for word in unrecorded.split())
        # What the model's class gives to queries: also relationships, and second names for columns.
        self.attributes = frozenset((*self.types, *others.split(), "__table__", "__tablename__"))
        # The columns that can be changed, and `insert` and `delete`. With `all`, any write works.
        self._writes = frozenset(writes.split())

    def allows(self, write: str) -> bool:
        return "all" in self._writes or write in self._writes


DAG_RUN = Table(
    "dag_run",
    "dag_id run_id",
    """id:int dag_id run_id run_type state execution_date:date logical_date:date data_interval_start:date
    data_interval_end:date run_after:date created_at:date queued_at:date start_date:date end_date:date updated_at:date
    duration:float conf:json external_trigger:bool clear_number:int backfill_id:int triggered_by triggering_user_name
    bundle_version note partition_key partition_date:date""",
    "creating_job_id:int last_scheduling_decision:date dag_hash log_template_id:int scheduled_by_job_id:int",
    "_state task_instances dag_model",
    "state note delete",
)
TASK_INSTANCE = Table(
    "task_instance",
    "task_id dag_id run_id map_index",
    """id task_id dag_id run_id map_index:int state try_number:int max_tries:int queued_dttm:date start_date:date
    end_date:date updated_at:date duration:float pool pool_slots:int queue priority_weight:int operator executor
    task_display_name rendered_map_index execution_date:date logical_date:date run_after:date note""",
    """hostname unixname pid:int job_id:int queued_by_job_id:int external_executor_id custom_operator_name
    scheduled_dttm:date last_heartbeat_at:date trigger_id:int trigger_timeout:date next_method""",
    "dag_run dag_model",
    "state note",
)
XCOM = Table(
    "xcom",
    "dag_id run_id task_id map_index key",
    """dag_run_id:int dag_id run_id task_id map_index:int key value:json timestamp:date execution_date:date
    logical_date:date""",
    others="dag_run",
)
DAG = Table(
    "dag",
    "dag_id",
    """dag_id root_dag_id is_paused:bool is_subdag:bool is_active:bool is_stale:bool last_parsed_time:date fileloc
    relative_fileloc bundle_name bundle_version owners dag_display_name description schedule_interval:schedule
    timetable_summary max_active_tasks:int max_active_runs:int max_consecutive_failed_dag_runs:int
    has_task_concurrency_limits:bool has_import_errors:bool fail_fast:bool next_dagrun:date
    next_dagrun_data_interval_start:date next_dagrun_data_interval_end:date next_dagrun_create_after:date""",
    "last_pickled:date last_expired:date pickle_id:int processor_subdir default_view timetable_description",
    "tags",
    "is_paused",
)
DAG_TAG = Table("dag_tag", "name dag_id", "name dag_id")
VARIABLE = Table("variable", "key", "id:int key val description is_encrypted:bool team_name", "", "_val", "all")
CONNECTION = Table(
    "connection",
    "conn_id",
    """id:int conn_id conn_type description host schema login password port:int extra is_encrypted:bool
    is_extra_encrypted:bool team_name""",
    others="_password _extra",
    writes="all",
)
POOL = Table("slot_pool", "pool", "id:int pool slots:int description include_deferred:bool team_name", writes="all")

# The smaller ones first.
TABLES = {table.name: table for table in (POOL, CONNECTION, VARIABLE, DAG, DAG_TAG, DAG_RUN, TASK_INSTANCE, XCOM)}

WHAT_CAN_BE_WRITTEN = (
    "a session can write Connections, Variables, pools, notes, is_paused and the states of runs and tasks, "
    "and can delete runs"
)
# Code that sets a state often sets these with it. The engine sets them itself.
SET_WITH_STATE = frozenset({"start_date", "end_date", "duration", "queued_at", "updated_at"})
