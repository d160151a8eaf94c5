"""What the sender and the worker share: the Celery app, and the line to the engine that started them."""

import json
import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from typing import Any

try:
    from celery import Celery
except ImportError:
    sys.exit("error: CeleryExecutor needs Celery\n  fix: pip install 'celery[redis]'")

TASK_NAME = "etesian.attempt"


class Engine:
    """JSON lines on descriptor 3. The first that the engine sends has the options."""

    def __init__(self) -> None:
        self._socket = socket.socket(fileno=3)
        self._socket.setblocking(True)
        self._lock = threading.Lock()
        self.messages: Iterator[dict[str, Any]] = map(json.loads, self._socket.makefile("rb"))
        self.options = next(self.messages)

    def send(self, **message: object) -> None:
        with self._lock:
            self._socket.sendall(json.dumps(message).encode() + b"\n")


def _typed(text: str) -> object:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _tls_options(options: dict[str, Any]) -> dict[str, object] | None:
    """Redis's client and RabbitMQ's have different names for the same options."""
    if "tls" not in options:
        return None
    prefix = "" if options["broker_url"].startswith("amqp") else "ssl_"
    given = {name: path for name, path in options["tls"].items() if path} | {"cert_reqs": ssl.CERT_REQUIRED}
    return {prefix + name: value for name, value in given.items()}


def make_app(options: dict[str, Any]) -> Celery:
    app = Celery("etesian", broker=options["broker_url"])
    transport = {name: _typed(text) for name, text in (options["transport_options"] or {}).items()}
    app.conf.update(
        # Without the timeouts, a broker that is cut off would hang us for good.
        broker_transport_options={"socket_connect_timeout": 3, "socket_timeout": 10, **transport},
        broker_use_ssl=_tls_options(options),
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        # A busy worker must not hold messages that an idle one could take. One that comes twice is claimed once.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_direct=True,
        task_ignore_result=True,
    )
    return app
