"""The program that calls a task's function in another Python, and the pickling that both ends share.

It is copied to a temporary folder and run from there, so it needs only the standard library, of Python 3.7 or later.
"""

from __future__ import annotations
import __future__

import datetime
import importlib
import io
import linecache
import os
import pickle
import sys
import types
from typing import Any

# Every Python 3 that can still be installed reads it.
PROTOCOL = 4


def dumps(value: Any, serializer: str) -> bytes:
    """Pendulum's dates go as plain numbers, since the other side may have another major release of it, or none."""
    base: Any = importlib.import_module(serializer).Pickler
    date_type = getattr(sys.modules.get("pendulum"), "DateTime", None)

    class Pickler(base):  # type: ignore[misc]
        def persistent_id(self, each: Any) -> Any:
            if type(each) is not date_type or each.tzinfo is None:
                return None
            return (*each.timetuple()[:6], each.microsecond), each.utcoffset().total_seconds(), each.timezone_name

    file = io.BytesIO()
    Pickler(file, PROTOCOL).dump(value)
    return file.getvalue()


def loads(data: bytes, serializer: str) -> Any:
    base: Any = getattr(importlib.import_module(serializer), "Unpickler", pickle.Unpickler)

    class Unpickler(base):  # type: ignore[misc]
        def persistent_load(self, date: Any) -> Any:
            return _date(*date)

        def find_class(self, module: str, name: str) -> Any:
            # In a task's subprocess, it is `import airflow` that makes etesian's package importable.
            if module.partition(".")[0] == "etesian" and "etesian" not in sys.modules and "ETESIAN_BIN" in os.environ:
                importlib.import_module("airflow")
            return super().find_class(module, name)

    return Unpickler(io.BytesIO(data)).load()


def _date(fields: Any, offset: float, zone: str | None) -> datetime.datetime:
    plain = datetime.datetime(*fields).replace(tzinfo=datetime.timezone(datetime.timedelta(seconds=offset)))
    try:
        import pendulum
    except ImportError:
        return plain
    is_named = zone and zone[0] not in "+-"
    return pendulum.instance(plain).in_timezone(str(zone)) if is_named else pendulum.instance(plain)


def _objects(pickled: bytes | None) -> dict[str, Any]:
    """`dag`, `task` and the other members of the context that need etesian's own dependencies."""
    try:
        return dict(loads(pickled, "pickle")) if pickled else {}
    except ImportError as error:
        print(f"The function gets none of the context's objects, such as dag_run, since this Python has {error}")
        return {}


def _call(serializer: str, folder: str) -> Any:
    with open(f"{folder}/call", "rb") as file:
        source, name, strings, objects, args, kwargs = loads(file.read(), serializer)
    filename = f"<function {name}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    scope: dict[str, Any] = {"__name__": "__main__", "virtualenv_string_args": strings}
    exec(compile(source, filename, "exec", __future__.annotations.compiler_flag), scope)
    keywords = {**kwargs, **_objects(objects)}
    try:
        result = scope[name](*args, **keywords)
        return importlib.import_module("asyncio").run(result) if isinstance(result, types.CoroutineType) else result
    except Exception as error:
        with open(f"{folder}/error", "w", encoding="utf-8", errors="backslashreplace") as note:
            note.write(str(error) and f"{type(error).__name__}: {error}")
        raise


if __name__ == "__main__":
    returned = dumps(_call(sys.argv[1], sys.argv[2]), sys.argv[1])
    with open(f"{sys.argv[2]}/result", "wb") as output:
        output.write(returned)
