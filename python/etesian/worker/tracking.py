"""Watches an import, to learn what its result depends on and whether all that it does is known to be repeatable.

code_watcher.py holds users' code to the allow-list. This module watches the system beneath all code, where a call
either has an input that we can record, or makes the import volatile. The patches are never undone, because the process
exits when it has answered.
"""

from __future__ import annotations

import contextlib
import ctypes
import datetime
import functools
import gc
import glob
import grp
import locale
import os
import pathlib
import platform
import pwd
import random
import stat
import sys
import threading
import time
import uuid
import zipimport
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import SourceFileLoader
from types import BuiltinFunctionType, CodeType, FrameType
from typing import Any

from etesian.authoring import user_code
from etesian.client import engine
from etesian.runtime.context import PARSING_DAG_ID, PARSING_TASK_ID
from etesian.worker import allow_list
from etesian.worker.code_watcher import CodeWatcher, SelfWatching
from etesian.worker.sources import OWN_FOLDER, STANDARD_LIBRARY, is_installed


def _table(**names_by_reason: str) -> dict[str, str]:
    return {name: reason for reason, names in names_by_reason.items() for name in names.split()}


# These two only name the reason. What they leave out is "unknown", unless the allow-list has it.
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
    "asset.get asset.events asset.runs asset.triggering xcom.results xcom.count view.read",
    writes="variable.set variable.delete view.write run.trigger",
    clock="schedule.next",
)
_CLOCKS = ("time", "time_ns", "monotonic", "monotonic_ns", "perf_counter", "perf_counter_ns", "clock_gettime")
# These read the clock unless they are given a time, which is the argument at this position.
_CLOCKS_BY_DEFAULT = {"localtime": 0, "gmtime": 0, "ctime": 0, "asctime": 0, "strftime": 1}
_MACHINE_FACTS = ("uname", "getuid", "geteuid", "getgid", "getlogin", "cpu_count", "sched_getaffinity")
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WHOLE_STATUS = ("stat", "lstat", "access", "getatime", "getctime", "getmtime", "getsize", "ismount")
# An audit event tells of scandir.
_UNLISTED_CALLS = [
    (module, name, f"{module.__name__}.{name}")
    for module in (os, time, pwd, grp)
    for name, member in vars(module).items()
    if type(member) is BuiltinFunctionType and name != "scandir" and not allow_list.is_listed(module.__name__, name)
]
# Rewriting is too slow for a large library, which is unlikely to pass anyway.
_MOST_INSTALLED_BYTES = 300_000


class _Spy(SelfWatching):
    """Stands in for a built-in function. Like one, it doesn't become a method when a class holds it."""

    def __init__(self, original: Callable[..., Any], tell: Callable[..., None]) -> None:
        self.__wrapped__ = original
        self.__name__ = self.__qualname__ = original.__name__
        self._tell = tell

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._tell(*args)
        return self.__wrapped__(*args, **kwargs)


class Tracker:
    """One for a process. After `watching`, its public members are as docs/protocol.md describes a load's answer."""

    def __init__(self) -> None:
        self.paths: set[str] = set()
        self.environment: set[str] = set()
        self.working_folder = False
        self.volatile: set[str] = set()
        self._active = False
        self.code = user_code.watcher = CodeWatcher(self._on_unknown, self._is_undecided)
        self._spies: dict[int, _Spy] = {}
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
        self._watch_all_other_calls()
        self._replace_kept_originals()
        self._watch_compiling()
        engine.observers.append(self._on_request)
        sys.meta_path.insert(0, self)
        sys.addaudithook(self._on_audit)

    @contextlib.contextmanager
    def watching(self, file: str, tolerated: frozenset[str] = frozenset()) -> Iterator[None]:
        """After a reason beyond the `tolerated` ones the search is less thorough, and no other file may follow."""
        self.paths, self.environment, self.working_folder, self.volatile = {file}, set(), False, set()
        self._file, self._tolerated, self._installed_bytes = file, tolerated, 0
        variables, descriptors, random_state = _variables(), _open_descriptors(), random.getstate()
        self._active = True
        try:
            yield
            self.code.finish()
        finally:
            self._active = False
        if _variables() != variables:
            self.volatile.add("environment")
        if random.getstate() != random_state:
            self.volatile.add("random")
        if threading.active_count() > 1:
            self.volatile.add("thread")
        if _open_descriptors() - descriptors:
            gc.collect()
            # Forks would share an open file's position, or a connection.
            if _open_descriptors() - descriptors:
                self.volatile.add("process")

    def _is_undecided(self) -> bool:
        return self._active and self.volatile <= self._tolerated

    def _on_unknown(self, what: str) -> None:
        if self._is_undecided():
            self.volatile.add(f"unknown: {what}")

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
                if frame.f_code.co_name == "<module>" and package in allow_list.SAFE_TO_IMPORT:
                    return False
            frame = frame.f_back
        return True

    def _varies(self, reason: str) -> None:
        if reason not in self.volatile and self._counts():
            self.volatile.add(reason)

    def _spy(self, owner: Any, name: str, tell: Callable[..., None]) -> None:
        original = getattr(owner, name)
        self._spies[id(original)] = _Spy(original, tell)
        setattr(owner, name, self._spies[id(original)])

    def _watch_all_other_calls(self) -> None:
        def called(name: str, *_: object) -> None:
            # etesian's own calls serve its channel. Frame 1 is the spy.
            if not _is_own(sys._getframe(2)) and self._counts():
                self._on_unknown(name)

        for module, name, full_name in _UNLISTED_CALLS:
            if type(getattr(module, name)) is BuiltinFunctionType:
                self._spy(module, name, functools.partial(called, full_name))

    def _replace_kept_originals(self) -> None:
        """In some versions of Python, classes of pathlib and glob hold on to functions of `os`."""
        for support in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks, os.supports_effective_ids):
            support.update([self._spies[id(each)] for each in support if id(each) in self._spies])
        for kind in [each for module in (glob, pathlib) for each in vars(module).values() if isinstance(each, type)]:
            for name, member in list(vars(kind).items()):
                if spy := self._spies.get(id(member.__func__ if type(member) is staticmethod else member)):
                    setattr(kind, name, spy)

    def _watch_compiling(self) -> None:
        importer: Any = zipimport
        usual_code, compile_zipped = SourceFileLoader.get_code, importer._compile_source

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            path = loader.get_filename(fullname)
            if not self._is_to_be_watched(fullname, path):
                return usual_code(loader, fullname)
            source = loader.get_data(path)
            self._installed_bytes += len(source) if is_installed(path) else 0
            if self._installed_bytes > _MOST_INSTALLED_BYTES:
                self._on_unknown(f"the package {fullname.partition('.')[0]}")
            self._read(None if is_installed(path) else _shortened(path))
            return self.code.compile(source, path, fullname)

        def compile_source(path: str, source: bytes) -> Any:
            if not self._active:
                return compile_zipped(path, source)
            name = path.rpartition(".zip/")[2].removesuffix(".py").removesuffix("/__init__").replace("/", ".")
            return self.code.compile(source, path, name)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign,assignment]
        importer._compile_source = compile_source

    def _is_to_be_watched(self, module: str, path: str) -> bool:
        if not self._active or not is_installed(path):
            return self._active
        return not _is_safe_to_import(module, path) and self._is_undecided() and self._counts()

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
        seed = random.Random.seed

        def seed_and_tell(generator: random.Random, a: Any = None, version: int = 2) -> None:
            if a is None:
                drawn()
            seed(generator, a, version)

        random.Random.seed = seed_and_tell  # type: ignore[method-assign,assignment]

    def _watch_environment(self) -> None:
        kind: Any = type(os.environ)
        get = kind.__getitem__

        def get_and_tell(variables: Any, name: Any) -> Any:
            if isinstance(name, str | bytes) and (text := os.fsdecode(name)) not in self.environment:
                # Every import reads many settings, and looking at who asks is slow.
                is_setting = self._active and text.startswith("AIRFLOW__")
                if is_setting or self._counts():
                    self.environment.add(text)
                    # Each try has its own, so neither this import nor a shared one can stand for it.
                    if text in (PARSING_DAG_ID, PARSING_TASK_ID, "ETESIAN_ATTEMPT", "ETESIAN_RUNNER"):
                        self.volatile.add("environment")
            return get(variables, name)

        def telling(look_at_all: Callable[[Any], Any]) -> Callable[[Any], Any]:
            def look_and_tell(variables: Any) -> Any:
                # No list of names could cover a variable that is yet to be set.
                self._varies("environment")
                return look_at_all(variables)

            return look_and_tell

        kind.__getitem__ = get_and_tell
        kind.__iter__, kind.__repr__ = telling(kind.__iter__), telling(kind.__repr__)

    def _watch_machine(self) -> None:
        def asked(*_: object) -> None:
            self._varies("machine")

        def locale_set(category: object, name: object = None) -> None:
            if name is not None:
                self._varies("process")

        def pid_asked() -> None:
            # etesian's own code asks only so as to notice a fork. Frame 1 is the spy.
            if not _is_own(sys._getframe(2)):
                asked()

        self._spy(os, "getpid", pid_asked)
        for name in _MACHINE_FACTS:
            self._spy(os, name, asked)
        # It remembers what os.uname told it.
        self._spy(platform, "node", asked)
        self._spy(locale, "_setlocale", locale_set)

    def _watch_file_tests(self) -> None:
        """os.path.exists and the like raise no audit event."""

        def tested(path: Any = None, *_: object) -> None:
            if not (name := _absolute(path)):
                return
            # A folder's stamp has only its names, since its dates change whenever Python writes its cache.
            if _called_as(sys._getframe(1)) in _WHOLE_STATUS and _is_folder(name):
                self._varies("folder")
            # Resolving the file's own path looks at every folder above it.
            if not self._file.startswith(os.path.join(name, "")):
                self._read(name)

        for name in ("stat", "lstat", "access", "readlink"):
            self._spy(os, name, tested)
        self._spy(os.path, "getatime", lambda *_: self._varies("clock"))

    def _read(self, path: str | None) -> None:
        if not path or path in self.paths or path == os.devnull or not self._counts():
            return
        if path.startswith(("/dev/", "/proc/", "/sys/")):
            self.volatile.add("random" if path.endswith("random") else "process")
        elif not path.startswith(OWN_FOLDER):
            self.paths.add(path)

    def _on_audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event in allow_list.HARMLESS_EVENTS or not self._active:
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
        elif event in ("os.listdir", "os.scandir"):
            if not _is_import_machinery(sys._getframe(1)):
                self._read(_absolute("." if args[0] is None else args[0]))
                # Its entries tell their sizes and times unseen. os.walk and glob don't ask for those.
                if event == "os.scandir" and not _is_standard(sys._getframe(1).f_code.co_filename):
                    self._varies("folder")
        elif event == "import":
            # Only an extension module comes with its file. It can open files and sockets unseen.
            if args[1] and not _is_safe_to_import(args[0], args[1]):
                self._varies("process")
        elif event == "exec":
            # A module that came as bytecode, or through a loader of its own, has not been rewritten.
            caller, file = sys._getframe(1), getattr(args[0], "co_filename", "")
            is_missed = _is_import_machinery(caller) and file not in self.code.files and not _is_standard(file)
            if is_missed and self._is_to_be_watched(_module_being_run(caller), file):
                self._on_unknown(file)
        elif not _is_own(sys._getframe(1)) and self._counts():
            self._on_unknown(event)

    def _on_getcwd(self) -> None:
        self.working_folder = self.working_folder or self._counts()

    def _on_thread(self, *_: object) -> None:
        self._varies("thread")

    def _on_request(self, method: str) -> None:
        if self._active and method not in allow_list.REPEATABLE_REQUESTS:
            self.volatile.add(_REQUESTS.get(method, f"unknown: {method}"))

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> None:
        """Finds nothing, but notes where a file would change what this import finds."""
        if name.partition(".")[0] in sys.stdlib_module_names or not self._counts():
            return
        for folder in list(path or sys.path):
            stem = os.path.join(_shortened(os.fsdecode(folder)), name.rpartition(".")[2])
            # An upgrade rewrites a package's __init__.py, which is noted already. A namespace package has none.
            is_covered = path and is_installed(stem) and _exists(os.path.join(folder, "__init__.py"))
            if not (_is_standard(stem) or is_covered or stem.startswith(OWN_FOLDER)):
                self.paths.update((f"{stem}.py", os.path.join(stem, "__init__.py")))
                if not _exists(os.path.join(stem, "")):
                    self.paths.add(stem)


_stat, _lstat = os.stat, os.lstat


def _exists(path: str) -> bool:
    try:
        return bool(_stat(path))
    except (OSError, ValueError):
        return False


def _is_link(path: str) -> bool:
    try:
        return stat.S_ISLNK(_lstat(path).st_mode)
    except (OSError, ValueError):
        return False


def _is_folder(path: str) -> bool:
    return _exists(path) and stat.S_ISDIR(_stat(path).st_mode)


def _absolute(path: Any) -> str | None:
    """None for a descriptor."""
    return _shortened(os.fsdecode(path)) if isinstance(path, str | bytes | os.PathLike) else None


def _shortened(path: str) -> str:
    """Like os.path.abspath, but keeps a `..` that follows a link, since that leads to the parent of its target."""
    if ".." not in path:
        return os.path.abspath(path)
    result = "/" if path.startswith("/") else os.getcwd()
    for name in path.split("/"):
        if name == ".." and os.path.basename(result) != ".." and not _is_link(result):
            result = os.path.dirname(result)
        elif name not in ("", "."):
            result = os.path.join(result, name)
    return result


def _is_import_machinery(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith("<frozen importlib")


def _is_own(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(OWN_FOLDER)


def _is_standard(file: str) -> bool:
    return file.startswith("<frozen") or (file.startswith(STANDARD_LIBRARY) and "-packages/" not in file)


def _is_safe_to_import(module: str, file: str) -> bool:
    return _is_standard(file) or (is_installed(file) and module.partition(".")[0] in allow_list.SAFE_TO_IMPORT)


def _module_being_run(frame: FrameType | None) -> str:
    """The name of the module that the import machinery, whose frame this is, is about to execute."""
    while frame and "module" not in frame.f_locals:
        frame = frame.f_back
    return getattr(frame.f_locals["module"], "__name__", "") if frame else ""


def _called_as(spy: FrameType) -> str:
    """The name of the function by which this call of a spy entered the standard library."""
    name, frame = str(spy.f_locals["self"].__name__), spy.f_back
    while frame and _is_standard(frame.f_code.co_filename):
        name, frame = frame.f_code.co_name, frame.f_back
    return name


def _variables() -> dict[bytes, bytes]:
    return dict(vars(os.environ)["_data"])


def _open_descriptors() -> set[str]:
    return set(os.listdir("/proc/self/fd"))
