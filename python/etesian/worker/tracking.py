"""Watches an import, to learn what its result depends on and whether it can vary by itself.

The patches are never undone, because a `load` child exits when it has answered.
"""

from __future__ import annotations

import contextlib
import ctypes
import datetime
import gc
import locale
import os
import pathlib
import platform
import random
import sys
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

from etesian.runtime import engine
from etesian.runtime.context import PARSING_DAG_ID, PARSING_TASK_ID
from etesian.worker.sources import OWN_FOLDER, STANDARD_LIBRARY, is_installed


def _table(**names_by_reason: str) -> dict[str, str]:
    return {name: reason for reason, names in names_by_reason.items() for name in names.split()}


_AUDIT_EVENTS = _table(
    network="socket.__new__ socket.getaddrinfo socket.gethostbyname socket.gethostbyaddr socket.getnameinfo "
    "sqlite3.connect",
    process="subprocess.Popen os.system os.exec os.fork os.forkpty os.posix_spawn os.kill os.chdir ctypes.dlopen",
    environment="os.putenv os.unsetenv",
    machine="socket.gethostname",
    writes="os.mkdir os.remove os.rename os.rmdir os.link os.symlink os.chmod os.chown os.truncate os.utime",
)
_REQUESTS = _table(
    history="xcom.get run.find task.find dag.get run.is_latest "
    "asset.get asset.events asset.triggering xcom.results xcom.count",
    writes="variable.set variable.delete run.trigger",
    clock="schedule.next",
)
# What these do while they are themselves imported does not reach a DAG. What a DAG file then asks of them counts.
_HARMLESS_TO_IMPORT = {
    *sys.stdlib_module_names,
    *("attr", "attrs", "boto3", "botocore", "certifi", "charset_normalizer", "croniter", "cryptography", "dateutil"),
    *("httpx", "idna", "jinja2", "jsonschema", "markupsafe", "numpy", "packaging", "pandas", "pendulum", "pydantic"),
    *("pydantic_core", "pytz", "requests", "six", "tenacity", "typing_extensions", "tzdata", "urllib3", "yaml"),
}
_CLOCKS = ("time", "time_ns", "monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns", "clock_gettime")
# These read the clock unless they are given a time, which is the argument at this position.
_CLOCKS_BY_DEFAULT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
_MACHINE_FACTS = ("uname", "getuid", "geteuid", "getgid", "getlogin", "cpu_count", "sched_getaffinity")
_LOCALE_VARIABLES = ("LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MONETARY", "LC_NUMERIC", "LC_TIME")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC


class _Spy:
    """Stands in for a built-in function. Like one, it doesn't become a method when a class holds it."""

    def __init__(self, original: Callable[..., Any], tell: Callable[..., None]) -> None:
        self.__wrapped__ = original
        self.__name__ = original.__name__
        self._tell = tell

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._tell(*args)
        return self.__wrapped__(*args, **kwargs)


class Tracker:
    """After the `with` block, its public members are as docs/protocol.md describes `inputs` and `volatile`."""

    def __init__(self, file: str) -> None:
        self.paths = {file}
        self.environment: set[str] = set()
        self.working_folder = False
        self.volatile: set[str] = set()
        self._file = file
        self._active = False

    def __enter__(self) -> Tracker:
        self._variables = dict(os.environ)
        self._descriptors = _open_descriptors()
        self._random_state = random.getstate()
        self._watch_clock()
        self._watch_randomness()
        self._spy(
            threading, "_start_joinable_thread" if sys.version_info >= (3, 13) else "_start_new_thread", self._on_thread
        )
        self._watch_environment()
        self._watch_machine()
        # Making a relative path absolute comes here too, and so does every read of one.
        self._spy(os, "getcwd", self._on_getcwd)
        self._watch_file_tests()
        engine.observers.append(self._on_request)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._on_audit)
        self._active = True
        return self

    def __exit__(self, *_: object) -> None:
        self._active = False
        if dict(os.environ) != self._variables:
            self.volatile.add("environment")
        if random.getstate() != self._random_state:
            self.volatile.add("random")
        if threading.active_count() > 1:
            self.volatile.add("thread")
        if _open_descriptors() - self._descriptors:
            gc.collect()
            # Forks would share an open file's position, or a connection.
            if _open_descriptors() - self._descriptors:
                self.volatile.add("process")
        if "numpy" in sys.modules:
            self._look_for_numpy_calls()

    def _look_for_numpy_calls(self) -> None:
        """NumPy reads the clock and draws numbers in C, where nothing can watch."""
        for path in self.paths:
            if path.endswith(".py") and not is_installed(path):
                with contextlib.suppress(OSError):
                    source = pathlib.Path(path).read_bytes()
                    self.volatile.update(
                        why for word, why in ((b"datetime64", "clock"), (b"random", "random")) if word in source
                    )

    def _counts(self) -> bool:
        """Whether what is happening now can reach the DAG."""
        if not self._active:
            return False
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_code.co_filename == __file__:
            frame = frame.f_back
        # A log record's time and process id go no further than the log.
        if frame and frame.f_globals.get("__name__") == "logging" and frame.f_code.co_name != "_open":
            return False
        while frame:
            file = frame.f_code.co_filename
            if not file.startswith("<"):
                if not is_installed(file):
                    return True
                package = str(frame.f_globals.get("__name__")).partition(".")[0]
                if frame.f_code.co_name == "<module>" and (
                    package in _HARMLESS_TO_IMPORT or file.startswith(OWN_FOLDER)
                ):
                    return False
            frame = frame.f_back
        return True

    def _varies(self, reason: str) -> None:
        if reason not in self.volatile and self._counts():
            self.volatile.add(reason)

    def _spy(self, owner: Any, name: str, tell: Callable[..., None]) -> _Spy:
        spy = _Spy(getattr(owner, name), tell)
        setattr(owner, name, spy)
        return spy

    def _watch_clock(self) -> None:
        def read(*_: object) -> None:
            self._varies("clock")

        def read_unless_given(position: int) -> Callable[..., None]:
            return lambda *args: read() if len(args) <= position or args[position] is None else None

        for name in _CLOCKS:
            self._spy(time, name, read)
        for name, position in _CLOCKS_BY_DEFAULT.items():
            self._spy(time, name, read_unless_given(position))
        # Replacing the classes would break isinstance, so their own, read-only, dictionaries are changed.
        for kind, name in ((datetime.datetime, "now"), (datetime.datetime, "utcnow"), (datetime.date, "today")):
            (members,) = gc.get_referents(vars(kind))
            members[name] = classmethod(_Spy(members[name], read))
            ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))

    def _watch_randomness(self) -> None:
        def drawn(*_: object) -> None:
            self._varies("random")

        for owner, name in ((os, "urandom"), (os, "getrandom"), (random, "_urandom"), (uuid, "uuid1")):
            self._spy(owner, name, drawn)
        self._spy(os, "getpid", self._on_getpid)
        seed = random.Random.seed

        def seed_and_tell(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                drawn()
            seed(generator, a, version)

        random.Random.seed = seed_and_tell  # type: ignore[method-assign,assignment]

    def _watch_environment(self) -> None:
        kind: Any = type(os.environ)
        get, iterate = kind.__getitem__, kind.__iter__

        def get_and_tell(variables: Any, name: Any) -> Any:
            if isinstance(name, str | bytes) and (text := os.fsdecode(name)) not in self.environment:
                # Every import reads many settings, and looking at who asks is slow.
                is_setting = self._active and text.startswith("AIRFLOW__")
                if is_setting or (not text.startswith("ETESIAN_") and self._counts()):
                    self.environment.add(text)
                    # Only an import for one task has these, so neither this import nor a shared one can stand for it.
                    if text in (PARSING_DAG_ID, PARSING_TASK_ID):
                        self.volatile.add("environment")
            return get(variables, name)

        def iterate_and_tell(variables: Any) -> Any:
            # No list of names could cover a variable that is yet to be set.
            self._varies("environment")
            return iterate(variables)

        kind.__getitem__, kind.__iter__ = get_and_tell, iterate_and_tell

    def _watch_machine(self) -> None:
        def asked(*_: object) -> None:
            self._varies("machine")

        def locale_set(category: object, name: object = None) -> None:
            if name == "" and self._counts():
                self.environment.update(_LOCALE_VARIABLES)

        for name in _MACHINE_FACTS:
            self._spy(os, name, asked)
        # It remembers what os.uname told it.
        self._spy(platform, "node", asked)
        self._spy(locale, "_setlocale", locale_set)

    def _watch_file_tests(self) -> None:
        """os.path.exists and the like raise no audit event."""

        def tested(path: Any = None, *_: object) -> None:
            # Resolving the file's own path looks at every folder above it.
            if (name := _absolute(path)) and not self._file.startswith(os.path.join(name, "")):
                self._read(name)

        for name in ("stat", "lstat", "access", "readlink"):
            spy = self._spy(os, name, tested)
            for support in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
                if spy.__wrapped__ in support:
                    support.add(spy)
        # Python 3.10's pathlib holds on to the originals.
        if accessor := getattr(pathlib, "_NormalAccessor", None):
            accessor.stat, accessor.getcwd = os.stat, os.getcwd

    def _read(self, path: str | None) -> None:
        if not path or path in self.paths or path == os.devnull or not self._counts():
            return
        if path.startswith(("/dev/", "/proc/", "/sys/")):
            self.volatile.add("random" if path.endswith("random") else "process")
        elif not path.startswith(OWN_FOLDER):
            self.paths.add(path)

    def _on_audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._active:
            return
        if event in _AUDIT_EVENTS:
            # Python writes bytecode for installed modules.
            if not _is_import_machinery(sys._getframe(1)):
                self._varies(_AUDIT_EVENTS[event])
        elif event == "open":
            path = _absolute(args[0])
            if _is_import_machinery(sys._getframe(1)):
                if path and not is_installed(path):
                    self._read(path)
            elif args[2] & _WRITING and path not in (None, os.devnull):
                self._varies("writes")
            else:
                self._read(path)
        elif event in ("os.listdir", "os.scandir") and not _is_import_machinery(sys._getframe(1)):
            self._read(_absolute("." if args[0] is None else args[0]))
            # Its entries tell their sizes and times unseen. os.walk and glob don't ask for those.
            caller = sys._getframe(1).f_code.co_filename
            if event == "os.scandir" and not caller.startswith("<frozen") and not is_installed(caller):
                self._varies("folder")
        elif event == "import" and args[1] and args[0].partition(".")[0] not in _HARMLESS_TO_IMPORT:
            # Only an extension module comes with its file. It can open files and sockets unseen.
            self._varies("process")

    def _on_getpid(self) -> None:
        # etesian's own code asks only so as to notice a fork. Frame 1 is the spy.
        if not sys._getframe(2).f_code.co_filename.startswith(OWN_FOLDER):
            self._varies("process")

    def _on_getcwd(self) -> None:
        self.working_folder = self.working_folder or self._counts()

    def _on_thread(self, *_: object) -> None:
        self._varies("thread")

    def _on_request(self, method: str) -> None:
        if self._active and method in _REQUESTS:
            self.volatile.add(_REQUESTS[method])

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Finds nothing, but notes where a file would change what this import finds."""
        if name.partition(".")[0] in sys.stdlib_module_names or not self._counts():
            return
        for folder in list(path or sys.path):
            stem = os.path.join(os.path.abspath(folder), name.rpartition(".")[2])
            is_standard = stem.startswith(STANDARD_LIBRARY) and "-packages/" not in stem
            # An upgrade rewrites a package's __init__.py, which is noted already. A namespace package has none.
            is_covered = path and is_installed(stem) and _exists(os.path.join(folder, "__init__.py"))
            if not (is_standard or is_covered or stem.startswith(OWN_FOLDER)):
                self.paths.update((f"{stem}.py", os.path.join(stem, "__init__.py")))
                if not _exists(os.path.join(stem, "")):
                    self.paths.add(stem)


_stat = os.stat


def _exists(path: str) -> bool:
    try:
        return bool(_stat(path))
    except (OSError, ValueError):
        return False


def _absolute(path: Any) -> str | None:
    """None for a descriptor."""
    return os.path.abspath(os.fsdecode(path)) if isinstance(path, str | bytes | os.PathLike) else None


def _is_import_machinery(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _open_descriptors() -> set[str]:
    return set(os.listdir("/proc/self/fd"))
