"""The scheduler's end of Celery. A message that cannot be sent is dropped, since the scheduler sends it again."""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

from celery.utils import worker_direct

from etesian.celery_link.app import TASK_NAME, Engine, make_app


class Sender:
    def __init__(self) -> None:
        self.engine = Engine()
        self.app = make_app(self.engine.options)
        self.listing_queues = threading.Lock()

    @contextlib.contextmanager
    def _reporting_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.engine.send(error=f"{type(error).__name__}: {error}")

    def _send(self, items: list[dict[str, Any]]) -> None:
        for item in items:
            queue: Any = worker_direct(item["worker"]) if item["worker"] else item["queue"]
            # The token is in the arguments, which Celery would otherwise print in its logs.
            self.app.send_task(TASK_NAME, [item], queue=queue, argsrepr=item["attempt_id"], retry=False)

    def _is_empty(self, queue: str) -> bool:
        # Celery's stubs have other types for the pool and the queues.
        app: Any = self.app
        with app.pool.acquire(block=True) as connection:
            return not app.amqp.queues[queue](connection.default_channel).queue_declare().message_count

    def _list_queues(self) -> None:
        with self._reporting_faults(), contextlib.ExitStack() as stack:
            stack.callback(self.listing_queues.release)
            replies = self.app.control.inspect(timeout=2).active_queues() or {}
            self.engine.send(queues=sorted({queue["name"] for queues in replies.values() for queue in queues}))

    def serve(self) -> None:
        for message in self.engine.messages:
            with self._reporting_faults():
                if message["op"] == "send":
                    self._send(message["summonses"])
                elif message["op"] == "remind":
                    empty = set(filter(self._is_empty, {item["queue"] for item in message["summonses"]}))
                    self._send([item for item in message["summonses"] if item["queue"] in empty])
                elif self.listing_queues.acquire(blocking=False):
                    threading.Thread(target=self._list_queues, daemon=True).start()


if __name__ == "__main__":
    Sender().serve()
