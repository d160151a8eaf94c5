"""The fork server."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import contextlib
import gc
import os
import select
import struct
import sys
from collections.abc import Callable

from etesian.client import engine
from etesian.client.channel import Channel, ChannelClosed

PROTOCOL = 1

_TWO_DESCRIPTORS = struct.Struct("2i")


def fork_on_request(control: int, before_fork: Callable[[int], None] | None = None) -> Channel:
    """Returns only in a child, which has said `ready` on the returned channel.

    `before_fork` is told how many children there have been.
    """
    engine.attach(None)
    os.set_inheritable(control, False)
    socket = _socket.socket(fileno=control)
    socket.setblocking(True)
    reports = Channel(control, control)
    woken, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    _signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    _signal.signal(_signal.SIGCHLD, lambda *_: None)
    # Ctrl-C is the engine's to handle.
    _signal.signal(_signal.SIGINT, _signal.SIG_IGN)
    events = select.poll()
    events.register(control, select.POLLIN)
    events.register(woken, select.POLLIN)
    forks = 0
    while True:
        for descriptor, _ in events.poll():
            if descriptor == woken:
                os.read(woken, 4096)
                _report_exits(reports)
                continue
            channel, output = _receive_descriptors(socket)
            if before_fork:
                before_fork(forks)
            forks += 1
            # A collection in a child would write to, and so copy, every page that holds an object.
            gc.freeze()
            if _fork(channel) == 0:
                _signal.set_wakeup_fd(-1)
                socket.close()
                os.close(woken)
                os.close(wake)
                return _become_child(channel, output)
            os.close(channel)
            os.close(output)


def _fork(channel: int) -> int | None:
    """A failure is told to whoever waits on the child's channel, and ends nothing here."""
    try:
        return os.fork()
    except OSError as error:
        fix = "raise the limit on processes or on memory, or lower [core] parallelism"
        with contextlib.suppress(ChannelClosed):
            Channel(channel, channel).send(
                {"op": "not_forked", "error": f"cannot fork Python: {error.strerror}; {fix}"}
            )
        return None


def _receive_descriptors(socket: _socket.socket) -> tuple[int, int]:
    try:
        byte, ancillary, _, _ = socket.recvmsg(1, _socket.CMSG_SPACE(_TWO_DESCRIPTORS.size), _socket.MSG_CMSG_CLOEXEC)
    except ConnectionError:
        byte = b""
    if not byte:
        os._exit(0)
    channel, output = _TWO_DESCRIPTORS.unpack(ancillary[0][2])
    return channel, output


def _report_exits(reports: Channel) -> None:
    with contextlib.suppress(ChildProcessError, ChannelClosed):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            reports.send({"op": "exited", "pid": ended[0], "status": ended[1]})


def _become_child(descriptor: int, output: int) -> Channel:
    os.setsid()
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    nothing = os.open(os.devnull, os.O_RDONLY)
    for source, target in ((nothing, 0), (output, 1), (output, 2)):
        os.dup2(source, target)
    os.close(nothing)
    os.close(output)
    # The engine may have made its ends non-blocking, and a pipe's or socket's end shares that with its copies.
    os.set_blocking(descriptor, True)
    os.set_blocking(1, True)
    # Python reseeds `random` after a fork, but NumPy would give every attempt the same numbers.
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    # Python never looks again for a folder of sys.path that it has found missing.
    for folder in [folder for folder, finder in sys.path_importer_cache.items() if finder is None]:
        del sys.path_importer_cache[folder]
    gc.enable()
    channel = Channel(descriptor, descriptor)
    engine.attach(channel)
    try:
        channel.send({"op": "ready", "protocol": PROTOCOL, "pid": os.getpid()})
    except ChannelClosed:
        os._exit(0)
    return channel
