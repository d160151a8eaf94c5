"""ResumableJobMixin: a retry goes on with the job that an earlier try submitted, instead of submitting another."""

from __future__ import annotations

import abc
import logging
from typing import TYPE_CHECKING, Any

from etesian.authoring.defaults import with_defaults


class ResumableJobMixin(abc.ABC):
    """Comes before BaseOperator in a class's bases. The operator's `execute` calls `execute_resumable`."""

    # Where the task's state store keeps the job's id.
    external_id_key = "remote_job_id"

    if TYPE_CHECKING:

        @property
        def log(self) -> logging.Logger: ...

    @with_defaults
    def __init__(self, *, durable: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.durable = durable

    def execute_resumable(self, context: Any) -> Any:
        store = context.get("task_state_store") if self.durable else None
        if self.durable and store is None:
            self.log.warning("The context has no task_state_store, so crash recovery is disabled")
        if earlier := store is not None and store.get(self.external_id_key):
            status = self.get_job_status(earlier, context)
            if self.is_job_active(status):
                self.log.info("Reconnecting to job %s, which is %s", earlier, status)
                # As in Airflow, the result is then what the polling gives.
                return self.poll_until_complete(earlier, context)
            if self.is_job_succeeded(status):
                self.log.info("Job %s has already completed, so none is submitted", earlier)
                return self.get_job_result(earlier, context)
            self.log.warning("Job %s is in the terminal state %s, so another is submitted", earlier, status)
        job = self.submit_job(context)
        if store is not None and job is not None:
            store.set(self.external_id_key, job)
        self.poll_until_complete(job, context)
        return self.get_job_result(job, context)

    @abc.abstractmethod
    def submit_job(self, context: Any) -> Any:
        """Returns the job's id, as JSON data."""

    @abc.abstractmethod
    def get_job_status(self, external_id: Any, context: Any) -> str:
        """In the other system's own words, which the next two methods read."""

    @abc.abstractmethod
    def is_job_active(self, status: str) -> bool: ...

    @abc.abstractmethod
    def is_job_succeeded(self, status: str) -> bool: ...

    @abc.abstractmethod
    def poll_until_complete(self, external_id: Any, context: Any) -> Any:
        """Raises if the job fails."""

    @abc.abstractmethod
    def get_job_result(self, external_id: Any, context: Any) -> Any: ...
