"""The triggerer's entry point and its loop."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import faulthandler
import mmap
import os
import signal
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NoReturn

import etesian
from etesian.client import engine
from etesian.client.channel import Message
from etesian.config.configuration import conf
from etesian.triggerer.classes import Classes
from etesian.triggerer.link import Link, RoutedOutput, current
from etesian.triggerer.running import RelayedTriggerRun, TriggerRun
from etesian.worker import output, relay, sources

_CHANNEL, _HEARTBEAT = 3, 4


class _Loop(asyncio.SelectorEventLoop):
    def run_in_executor(self, executor: Any, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:  # type: ignore[override]
        """Work in a thread stays its trigger's, for logs and requests."""
        if executor is None or isinstance(executor, ThreadPoolExecutor):
            return super().run_in_executor(executor, contextvars.copy_context().run, func, *args)
        return super().run_in_executor(executor, func, *args)


def _show_heartbeat(loop: _Loop) -> None:
    """Keeps in shared memory which trigger has the loop, so that the runner can tell whose a crash or a block is."""
    heartbeat = memoryview(mmap.mmap(_HEARTBEAT, 0)).cast("q")
    os.close(_HEARTBEAT)
    run = asyncio.Handle._run

    def run_and_show(handle: Any) -> None:
        if handle._loop is not loop or not (number := handle._context.get(current, 0)):
            return run(handle)
        heartbeat[1] = number
        heartbeat[0] += 1
        try:
            return run(handle)
        finally:
            heartbeat[0] += 1

    asyncio.Handle._run = run_and_show  # type: ignore[method-assign,assignment]


def _start_importer() -> ThreadPoolExecutor:
    """Its thread starts now, so that a lack of room for it is not blamed on a trigger."""
    importer = ThreadPoolExecutor(1, "etesian import")
    importer.submit(lambda: None)
    return importer


class _Triggerer:
    def __init__(self, loop: _Loop, link: Link, printed: RoutedOutput) -> None:
        self._loop = loop
        self._link = link
        self._printed = printed
        self._runs: dict[int, tuple[TriggerRun | RelayedTriggerRun, asyncio.Task[None]]] = {}
        self._classes = Classes()
        # A provider can take many seconds to import, which on the loop would hold up every trigger.
        self._importer = _start_importer()
        self._importing = asyncio.Lock()

    def handle(self, message: Message) -> None:
        number = message["trigger"]
        if message["op"] == "start":
            run = RelayedTriggerRun(message) if relay.is_for_caller(message) else TriggerRun(message, self._link)
            context = contextvars.Context()
            context.run(current.set, number)
            self._runs[number] = run, context.run(self._loop.create_task, self._see_through(run))
        elif number in self._runs:
            self._runs[number][0].cancel(bool(message.get("is_unwanted")))

    async def _see_through(self, run: TriggerRun | RelayedTriggerRun) -> None:
        result = await run.run(self._find_class)
        self._printed.end_line()
        self._link.send({"op": "done", "result": result})
        del self._runs[current.get()]
        self._link.refused.discard(current.get())

    async def _find_class(self, classpath: str, job: Message) -> Any:
        def find() -> Any:
            output.apply_logging_level()
            return self._classes.find(classpath, job)

        async with self._importing:
            limit = conf.getfloat("core", "dagbag_import_timeout")
            found = self._loop.run_in_executor(self._importer, find)
            await asyncio.wait([found], timeout=limit if limit > 0 else None)
            if not found.done():
                # A thread cannot be stopped, so other triggers get a new one.
                self._classes, self._importer = Classes(), _start_importer()
                raise ImportError(f"the import of {classpath} passed [core] dagbag_import_timeout, {limit:g} s")
            return found.result()


def main() -> NoReturn:
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.set_inheritable(_CHANNEL, False)
    os.set_blocking(_CHANNEL, True)
    os.set_blocking(1, True)
    etesian.activate()
    link = Link(_CHANNEL)
    engine.attach(link)
    sys.stdout = sys.stderr = printed = RoutedOutput(link)
    output.set_up_logging()
    sources.bypass_bytecode()

    loop = _Loop()
    asyncio.set_event_loop(loop)
    _show_heartbeat(loop)
    try:
        triggerer = _Triggerer(loop, link, printed)
        link.listen(lambda message: loop.call_soon_threadsafe(triggerer.handle, message))
    except RuntimeError:
        # There is no room for a thread. By this status the runner knows to try again.
        os._exit(os.EX_TEMPFAIL)
    link.send({"op": "ready"})
    while True:
        # Either leaves the loop if a trigger's own asyncio task raises it.
        with contextlib.suppress(SystemExit, KeyboardInterrupt):
            loop.run_forever()
