"""Celery's worker. Its one task passes a work item to the engine, and lasts as long as the engine works on it."""

import json
import os
import signal
import socket
import tempfile
import threading

from etesian.celery_link.app import TASK_NAME, Engine, make_app


def hand_over(item: dict[str, str]) -> None:
    with socket.socket(socket.AF_UNIX) as line:
        line.connect("socket")
        line.sendall(json.dumps(item).encode() + b"\n")
        line.recv(1)


def die_with(engine: Engine) -> None:
    """Left alive, this would take messages that nobody runs."""
    try:
        next(engine.messages, None)
    finally:
        os.killpg(0, signal.SIGKILL)


def main() -> None:
    from celery.signals import worker_ready

    engine = Engine()
    options = engine.options
    os.chdir(options["folder"])
    # The engine removes it, along with the folder that Celery's pool leaves when it is killed.
    tempfile.tempdir = options["folder"]
    app = make_app(options)
    app.task(name=TASK_NAME)(hand_over)
    worker_ready.connect(lambda **_: engine.send(op="ready"), weak=False)
    threading.Thread(target=die_with, args=[engine], daemon=True).start()
    arguments = {
        "queues": ",".join(options["queues"]),
        "concurrency": options["concurrency"],
        "hostname": options["name"],
    }
    flags = ["--without-mingle", "--without-gossip", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["--quiet", "worker", *flags, *(f"--{name}={value}" for name, value in arguments.items())])


if __name__ == "__main__":
    main()
