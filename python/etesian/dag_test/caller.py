"""Does a test run's jobs in the process that called `dag.test()`. worker/relay.py brings them."""

from __future__ import annotations

import _socket
import asyncio
import collections
import contextlib
import logging
import os
import select
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from etesian.authoring import signs
from etesian.client import engine
from etesian.client.channel import Channel, ChannelClosed, Message
from etesian.config import plugins
from etesian.config.configuration import conf
from etesian.hooks.subprocess import with_airflow_command
from etesian.loading.document import to_document
from etesian.loading.priorities import settle_priorities
from etesian.triggerer.classes import class_in_this_process
from etesian.triggerer.running import TriggerRun
from etesian.worker import helper_jobs, jobs, output
from etesian.worker.callbacks import Callbacks
from etesian.worker.dag_file import DagFile, extend_path
from etesian.worker.in_process import leaving_no_trace
from etesian.worker.relay import address_beside

if TYPE_CHECKING:
    from etesian.authoring.dag import DAG

_TURN_SECONDS = 0.02


class _GivenDag(DagFile):
    def __init__(self, dag: DAG) -> None:
        super().__init__()
        self._dag = dag

    def dag(self, job: Message) -> Any:
        return self._dag


class _Connection(Channel):
    """To one relay."""

    def __init__(self, descriptor: int, while_waiting: Callable[[], None]) -> None:
        super().__init__(descriptor, descriptor)
        self.while_waiting = while_waiting
        # As in triggerer/link.py. A cancelled trigger is told so directly, so this stays empty.
        self.refused: set[int] = set()

    def has_hung_up(self) -> bool:
        hang_ups = select.poll()
        hang_ups.register(self.fileno(), select.POLLRDHUP)
        return bool(hang_ups.poll(0))

    def close(self) -> None:
        os.close(self.fileno())


class _Trigger:
    """It has a loop of its own, which runs between tasks, so that it can wait for what another task will do."""

    def __init__(self, connection: _Connection, job: Message) -> None:
        async def find_class(classpath: str, _: Message) -> Any:
            return class_in_this_process(classpath)

        self._connection = connection
        self._run = TriggerRun(job, connection)
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._run.run(find_class))

    def take_turn(self) -> bool:
        """False once it has ended."""
        if self._connection.has_hung_up():
            self._run.cancel()
        with engine.answered_by(self._connection):
            self._loop.run_until_complete(asyncio.wait([self._task], timeout=_TURN_SECONDS))
        if not self._task.done():
            return True
        with contextlib.suppress(ChannelClosed):
            self._connection.send({"op": "done", **self._task.result()})
        self.close()
        return False

    def close(self) -> None:
        self._loop.close()
        self._connection.close()


class _ToTheRunner(logging.Handler):
    """The runner masks each record, and writes it to the try's log."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            engine.notify({"op": "log", "text": self.format(record) + "\n"})
        except ChannelClosed:
            pass
        except Exception:
            self.handleError(record)


class Caller:
    """Listens beside `file`, which stands for the DAG. As in Airflow, it runs one task at a time."""

    def __init__(self, dag: DAG, file: str) -> None:
        if dag._dialect is None:
            signs.settle_dialect(dag, signs.signs_of_its_module(dag))
        warnings = list(settle_priorities(dag))
        # Being volatile, the DAG has no task that the engine runs natively, out of the reach of mocks.
        self._load: Message = {"dags": [to_document(dag)], "errors": [], "warnings": warnings, "volatile": ["process"]}
        self._load["inputs"] = {"paths": [], "environment": [], "working_folder": False}
        self._file = _GivenDag(dag)
        self._pid = os.getpid()
        self._waiting: collections.deque[tuple[_Connection, Message]] = collections.deque()
        self._triggers: list[_Trigger] = []
        self._listener = _socket.socket(_socket.AF_UNIX)
        with address_beside(file) as address:
            self._listener.bind(address)
        self._listener.listen(_socket.SOMAXCONN)

    def serve(self, goes_on: Callable[[], bool]) -> None:
        conf.forget()
        with _logging_to_the_runner():
            while goes_on():
                self._accept(0 if self._waiting or self._triggers else _TURN_SECONDS)
                if self._waiting:
                    self._start(*self._waiting.popleft())
                for trigger in list(self._triggers):
                    if not trigger.take_turn():
                        self._triggers.remove(trigger)

    def close(self) -> None:
        self._listener.close()
        for trigger in self._triggers:
            trigger.close()
        for connection, _ in self._waiting:
            connection.close()

    def _accept(self, patience: float = 0) -> None:
        """Questions are answered at once, since the engine may be asking on behalf of the task that is running."""
        arrivals = select.poll()
        arrivals.register(self._listener.fileno(), select.POLLIN)
        while os.getpid() == self._pid and arrivals.poll(patience * 1000):
            patience = 0
            connection = _Connection(self._listener._accept()[0], self._accept)  # type: ignore[attr-defined]
            with contextlib.suppress(ChannelClosed), engine.answered_by(connection):
                job = connection.receive()
                if job["job"] in ("attempt", "callback", "trigger"):
                    self._waiting.append((connection, job))
                    continue
                self._done(connection, self._answer(job))
            connection.close()

    def _answer(self, job: Message) -> Message:
        if job["job"] == "load":
            return self._load
        return jobs.check_conf(self._file, job) if job["job"] == "check_conf" else helper_jobs.run(self._file, job)

    def _start(self, connection: _Connection, job: Message) -> None:
        extend_path(job)
        with contextlib.suppress(ChannelClosed), engine.answered_by(connection):
            plugins.import_own()
        if job["job"] == "trigger":
            self._triggers.append(_Trigger(connection, job))
            return
        variables = with_airflow_command(os.environ, job["airflow_command_folder"]) or {}
        with contextlib.closing(connection), engine.answered_by(connection), leaving_no_trace(variables):
            # The engine may have stopped it while it waited.
            if not connection.has_hung_up():
                self._run(connection, job)

    def _run(self, connection: _Connection, job: Message) -> None:
        """An attempt and the callbacks that follow it, or only callbacks. After the last, the relay hangs up."""
        attempt = self._file.attempt({**job, "in_process": True}) if job["job"] == "attempt" else None
        with contextlib.suppress(ChannelClosed):
            if attempt:
                self._done(connection, jobs.run_attempt(attempt))
                job = connection.receive()
            callbacks = Callbacks(self._file, attempt)
            while True:
                self._done(connection, callbacks.run(job))
                job = connection.receive()
        if attempt and attempt.error and _ends_the_test(attempt.error, attempt.ti.dialect):
            raise attempt.error

    def _done(self, connection: _Connection, result: Message) -> None:
        # A task that calls os.fork() may come back here in both processes.
        if os.getpid() != self._pid:
            os._exit(0)
        connection.send({"op": "done", **result})


def _ends_the_test(error: BaseException, dialect: int) -> bool:
    """Airflow 2 lets out what is no `Exception`, such as `pytest.fail()` and a timeout. Airflow 3 fails the task."""
    return isinstance(error, KeyboardInterrupt) or (dialect == 2 and not isinstance(error, Exception | SystemExit))


@contextlib.contextmanager
def _logging_to_the_runner() -> Iterator[None]:
    handler, level = _ToTheRunner(), logging.root.level
    handler.setFormatter(output.LOG_FORMAT)
    logging.root.addHandler(handler)
    output.apply_logging_level()
    # `caplog.set_level` may have asked for more.
    logging.root.setLevel(min(level, logging.root.level))
    try:
        yield
    finally:
        logging.root.removeHandler(handler)
        logging.root.setLevel(level)
