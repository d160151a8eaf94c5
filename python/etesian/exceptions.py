"""The exceptions of Airflow 1.10, 2 and 3, and of its standard provider."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum
from typing import Any, NamedTuple

Serialized = tuple[str, tuple[Any, ...], dict[str, Any]]


def _path_of(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__name__}"


def _by_keywords(error: BaseException, *names: str) -> Serialized:
    return _path_of(error), (), {name: getattr(error, name) for name in names}


class AirflowException(Exception):
    """The base of most errors. Raised in a task, it fails the try."""

    status_code = 500

    def serialize(self) -> Serialized:
        """The class's path, and the arguments that make this error again."""
        return _path_of(self), (str(self),), {}


class AirflowBadRequest(AirflowException):
    status_code = 400


class AirflowNotFoundException(AirflowException):
    status_code = 404


class AirflowSkipException(AirflowException):
    """Ends the task as skipped."""


class AirflowFailException(AirflowException):
    """Fails the task, whatever retries are left."""


class AirflowSensorTimeout(AirflowException):
    """A sensor waited too long. It is not retried."""


class AirflowTaskTimeout(BaseException):
    """`execution_timeout` has passed. `except Exception` does not catch it."""


class AirflowTaskTerminated(BaseException):
    """The task was told to stop. `except Exception` does not catch it."""


class AirflowInternalRuntimeError(BaseException):
    """A fault that users' code should not catch."""


class AirflowConfigException(AirflowException):
    """A setting is missing or malformed."""


class AirflowSecretsBackendAccessDenied(PermissionError):
    """A secrets backend forbids the look-up, so no later backend may answer it."""


class AirflowOptionalProviderFeatureException(AirflowException):
    """A provider lacks an optional dependency."""


class AirflowDagCycleException(AirflowException):
    """Tasks depend on each other in a circle."""


class AirflowDagInconsistent(AirflowException):
    """A DAG's arguments contradict each other."""


class AirflowTimetableInvalid(AirflowException):
    """A schedule cannot be used."""


class AirflowClusterPolicyViolation(AirflowException):
    """A cluster policy refuses a DAG or task."""


class AirflowClusterPolicySkipDag(AirflowException):
    """A cluster policy leaves a DAG out."""


class AirflowClusterPolicyError(AirflowException):
    """A cluster policy itself failed."""


class AirflowUnsupportedFileTypeException(AirflowException):
    """A file is of a kind that cannot be read."""


class AirflowWebServerTimeout(AirflowException):
    """The web server took too long to start."""


class DuplicateTaskIdFound(AirflowException):
    """A DAG already has a task or group with this id."""


class FailFastDagInvalidTriggerRule(AirflowException):
    """A `fail_fast` DAG has a task with a trigger rule that it cannot honour."""


class ParamValidationError(AirflowException, ValueError):
    """A param's value is missing or breaks its schema."""


class SerializationError(AirflowException):
    """A value cannot be stored."""


class InvalidStatsNameException(AirflowException):
    """A metric's name is not allowed."""


class ConnectionNotUnique(AirflowException):
    """A connection is defined twice."""


class VariableNotUnique(AirflowException):
    """A Variable is defined twice."""


class NoAvailablePoolSlot(AirflowException):
    """A pool is full."""


class DagConcurrencyLimitReached(AirflowException):
    """A DAG runs as many tasks as it may."""


class TaskConcurrencyLimitReached(AirflowException):
    """A task has as many running instances as it may."""


class BackfillUnfinished(AirflowException):
    """A backfill ended with work left."""


class UnmappableOperator(AirflowException):
    """An operator cannot be expanded."""


class UnmappableXComLengthPushed(AirflowException):
    """A result is too long to map over."""


class XComForMappingNotPushed(AirflowException, TypeError):
    """A task that others map over returned nothing."""


class UnmappableXComTypePushed(AirflowException, TypeError):
    """A task that others map over returned neither a list nor a dict."""


class TaskDeferralError(AirflowException):
    """A trigger failed, or ended without an event."""


class TaskDeferralTimeout(AirflowException):
    """A trigger gave no event in time."""


class HITLTriggerEventError(Exception):
    """A wait for a person's answer ended without one."""


class HITLTimeoutError(HITLTriggerEventError):
    """Nobody answered in time, and the task has no defaults."""


class HITLRejectException(AirflowException):
    """An ApprovalOperator with `fail_on_reject` was rejected."""


class PodMutationHookException(AirflowException):
    """A pod mutation hook failed."""


class PodReconciliationError(AirflowException):
    """Two pod definitions cannot be merged."""


class DagNotFound(AirflowNotFoundException):
    """No DAG has this id."""


class DagCodeNotFound(AirflowNotFoundException):
    """A DAG's source is not stored."""


class DagRunNotFound(AirflowNotFoundException):
    """No run has this id or date."""


class TaskNotFound(AirflowNotFoundException):
    """The DAG has no task with this id."""


class NodeNotFound(TaskNotFound, KeyError):
    """A DAG or group has no task or group with this id."""

    def __str__(self) -> str:
        # KeyError would put the message in quotes.
        return Exception.__str__(self)


class TaskInstanceNotFound(AirflowNotFoundException):
    """The run has no instance of this task."""


class PoolNotFound(AirflowNotFoundException):
    """No pool has this name."""


class DagFileExists(AirflowBadRequest):
    """A DAG cannot be deleted while its file is there."""


class AirflowExternalTaskSensorException(AirflowException):
    """The base of ExternalTaskSensor's errors."""


class ExternalDagNotFoundError(AirflowExternalTaskSensorException):
    """The awaited DAG does not exist."""


class ExternalDagDeletedError(AirflowExternalTaskSensorException):
    """The awaited DAG's file is gone."""


class ExternalTaskNotFoundError(AirflowExternalTaskSensorException):
    """The awaited task does not exist."""


class ExternalTaskGroupNotFoundError(AirflowExternalTaskSensorException):
    """The awaited group does not exist."""


class ExternalTaskFailedError(AirflowExternalTaskSensorException):
    """The awaited task failed."""


class ExternalTaskGroupFailedError(AirflowExternalTaskSensorException):
    """A task of the awaited group failed."""


class ExternalDagFailedError(AirflowExternalTaskSensorException):
    """The awaited run failed."""


class DuplicateStateError(AirflowExternalTaskSensorException):
    """A state is in more than one of the allowed, failed and skipped lists."""


class NotMapped(Exception):
    """A task is not mapped."""


class DeserializationError(Exception):
    """A stored DAG cannot be read."""


class DagNotPartitionedError(ValueError):
    """A partition key is given for a DAG that takes none."""


class InvalidPartitionKeyError(ValueError):
    """A partition key is blank or too long, or the timetable cannot read it."""


class DeserializingResultError(ValueError):
    """The result of another interpreter cannot be read."""


class UnknownExecutorException(ValueError):
    """No executor has this name."""


class RemovedInAirflow3Warning(DeprecationWarning):
    """A name that Airflow 3 removed."""


class RemovedInAirflow4Warning(DeprecationWarning):
    """A name that Airflow 4 will remove."""


class AirflowProviderDeprecationWarning(DeprecationWarning):
    """A name that a provider will remove."""


FailStopDagInvalidTriggerRule = FailFastDagInvalidTriggerRule


class AirflowRescheduleException(AirflowException):
    """Frees the task's slot, and starts the same try again at `reschedule_date`."""

    def __init__(self, reschedule_date: datetime) -> None:
        super().__init__()
        self.reschedule_date = reschedule_date

    def serialize(self) -> Serialized:
        return _by_keywords(self, "reschedule_date")


class TaskDeferred(BaseException):
    """Waits for the trigger's first event, and then calls the operator's `method_name`."""

    def __init__(
        self,
        *,
        trigger: Any,
        method_name: str,
        kwargs: dict[str, Any] | None = None,
        timeout: timedelta | float | None = None,
    ) -> None:
        super().__init__()
        self.trigger = trigger
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timedelta(seconds=timeout) if isinstance(timeout, int | float) else timeout

    def serialize(self) -> Serialized:
        return _by_keywords(self, "trigger", "method_name", "kwargs", "timeout")

    def __repr__(self) -> str:
        return f"<TaskDeferred trigger={self.trigger} method={self.method_name}>"


class TaskAwaitingInput(BaseException):
    """Waits for the answer to the task's question, and then calls the operator's `method_name`."""

    def __init__(
        self, *, method_name: str, kwargs: dict[str, Any] | None = None, timeout: timedelta | None = None
    ) -> None:
        super().__init__()
        self.method_name = method_name
        self.kwargs = kwargs
        self.timeout = timeout

    def serialize(self) -> Serialized:
        return _by_keywords(self, "method_name", "kwargs", "timeout")

    def __repr__(self) -> str:
        return f"<TaskAwaitingInput method={self.method_name}>"


class DagRunTriggerException(AirflowException):
    """Ends the task by starting this run of another DAG, and perhaps waiting for it."""

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        dag_run_id: str | None,
        conf: dict[str, Any] | None,
        reset_dag_run: bool,
        skip_when_already_exists: bool,
        wait_for_completion: bool,
        allowed_states: Sequence[str],
        failed_states: Sequence[str],
        poke_interval: float,
        deferrable: bool,
        logical_date: datetime | None = None,
        run_after: datetime | None = None,
        note: str | None = None,
    ) -> None:
        super().__init__()
        self.trigger_dag_id, self.dag_run_id, self.conf, self.note = trigger_dag_id, dag_run_id, conf, note
        self.logical_date, self.run_after = logical_date, run_after
        self.reset_dag_run, self.skip_when_already_exists = reset_dag_run, skip_when_already_exists
        self.wait_for_completion, self.poke_interval, self.deferrable = wait_for_completion, poke_interval, deferrable
        self.allowed_states, self.failed_states = allowed_states, failed_states


class DownstreamTasksSkipped(AirflowException):
    """Ends the task in success, and skips `tasks`: ids, or pairs of an id and a map index."""

    def __init__(self, *, tasks: Sequence[str | tuple[str, int]]) -> None:
        super().__init__()
        self.tasks = tasks


class XComNotFound(AirflowException):
    def __init__(self, dag_id: str, task_id: str, key: str) -> None:
        super().__init__(dag_id, task_id, key)
        self.dag_id, self.task_id, self.key = dag_id, task_id, key

    def __str__(self) -> str:
        return f"task '{self.task_id}' of DAG '{self.dag_id}' pushed no XCom with the key '{self.key}'"

    def serialize(self) -> Serialized:
        return _by_keywords(self, "dag_id", "task_id", "key")


class AirflowDagDuplicatedIdException(AirflowException):
    def __init__(self, dag_id: str, incoming: str, existing: str) -> None:
        super().__init__(dag_id, incoming, existing)
        self.dag_id, self.incoming, self.existing = dag_id, incoming, existing

    def __str__(self) -> str:
        return f"DAG '{self.dag_id}' is defined in {self.incoming} and also in {self.existing}"


class TaskAlreadyInTaskGroup(AirflowException):
    def __init__(self, task_id: str, existing_group_id: str | None, new_group_id: str | None) -> None:
        super().__init__(task_id, existing_group_id, new_group_id)
        self.task_id, self.existing_group_id, self.new_group_id = task_id, existing_group_id, new_group_id

    def __str__(self) -> str:
        place = f"group '{self.existing_group_id}'" if self.existing_group_id else "the top level of its DAG"
        return f"task '{self.task_id}' belongs to {place}, so it cannot join group '{self.new_group_id}'"


class DagRunAlreadyExists(AirflowBadRequest):
    def __init__(self, dag_run: Any, *_: object, **__: object) -> None:
        super().__init__(f"DAG '{dag_run.dag_id}' already has the run '{dag_run.run_id}'")
        self.dag_run = dag_run


class FileSyntaxError(NamedTuple):
    line_no: int | None
    message: str


class AirflowFileParseException(AirflowException):
    def __init__(self, msg: str, file_path: str, parse_errors: list[FileSyntaxError]) -> None:
        super().__init__("\n".join([msg, *(f"{file_path}:{line}: {message}" for line, message in parse_errors)]))
        self.msg, self.file_path, self.parse_errors = msg, file_path, parse_errors


class ErrorType(Enum):
    CONNECTION_NOT_FOUND = "CONNECTION_NOT_FOUND"
    VARIABLE_NOT_FOUND = "VARIABLE_NOT_FOUND"
    XCOM_NOT_FOUND = "XCOM_NOT_FOUND"
    ASSET_NOT_FOUND = "ASSET_NOT_FOUND"
    DAGRUN_ALREADY_EXISTS = "DAGRUN_ALREADY_EXISTS"
    TASK_STORE_NOT_FOUND = "TASK_STORE_NOT_FOUND"
    ASSET_STORE_NOT_FOUND = "ASSET_STORE_NOT_FOUND"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    GENERIC_ERROR = "GENERIC_ERROR"
    API_SERVER_ERROR = "API_SERVER_ERROR"


class ErrorResponse(NamedTuple):
    error: ErrorType = ErrorType.GENERIC_ERROR
    detail: dict[str, Any] | None = None


class AirflowRuntimeError(Exception):
    """The engine could not give a task what it asked for. `error.error` says what kind of thing."""

    def __init__(self, error: ErrorResponse) -> None:
        super().__init__(error)
        self.error = error

    def __str__(self) -> str:
        detail = self.error.detail or {}
        return f"{self.error.error.value}: {detail.get('message', detail)}"


class VariableNotFound(AirflowRuntimeError, KeyError):
    """Airflow 2 raises `KeyError` for a missing Variable and Airflow 3 `AirflowRuntimeError`; this is both."""


class NoCurrentContext(AirflowException, RuntimeError):
    """No task is running. Airflow 2 raises `AirflowException` for this and Airflow 3 `RuntimeError`."""
