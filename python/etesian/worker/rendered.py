"""Tells the runner what a try's templates gave. It masks that, and stores it with the result."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from etesian.client import engine
from etesian.runtime import templating
from etesian.values.fields import LazySequence
from etesian.worker.output import log, log_failure

if TYPE_CHECKING:
    from etesian.runtime.context import Context
    from etesian.runtime.task_instance import TaskInstance

# The runner cuts a field after masking it. It gets this much more, so that a cut made here cannot halve a secret.
_SPARE_CHARACTERS = 16_384
_DEEPEST = 20
_LARGEST_EXACT = 2**63


class _Plain:
    """Turns a value into JSON's types, and stops once it has seen more than would be kept."""

    def __init__(self, room: int) -> None:
        self._room = room

    def of(self, value: Any, depth: int = 0) -> Any:
        self._room -= 2
        if value is None or type(value) is bool:
            return value
        if type(value) in (int, float) and abs(value) < _LARGEST_EXACT and math.isfinite(value):
            return value
        # Printing one would fetch all its items, or call the user's function on each.
        if isinstance(value, LazySequence):
            return "<a sequence of results>"
        if depth > _DEEPEST:
            return "..."
        if isinstance(value, dict):
            return {self._text(key): self.of(member, depth + 1) for key, member in self._while_room(value.items())}
        if isinstance(value, list | tuple):
            return [self.of(item, depth + 1) for item in self._while_room(value)]
        return self._text(value)

    def _while_room(self, items: Any) -> Iterator[Any]:
        for item in items:
            if self._room <= 0:
                return
            yield item

    def _text(self, value: Any) -> str:
        try:
            text = str(value)[: max(self._room, 0)]
        except Exception:
            text = f"<{type(value).__name__}>"
        self._room -= len(text)
        return text.encode(errors="replace").decode()


def report_fields(ti: TaskInstance) -> None:
    if "longest_field" in ti.job and (names := templating.field_names(ti.task)):
        room = ti.job["longest_field"] + _SPARE_CHARACTERS
        fields = {name: _Plain(room).of(getattr(ti.task, name, None)) for name in names}
        engine.notify({"op": "rendered", "members": {"fields": fields}})


@contextlib.contextmanager
def reporting_at_end(ti: TaskInstance, context: Context, env: Any) -> Iterator[None]:
    """`map_index_template` is rendered after the task's work, which may add to the context, even if that fails.

    An operator can ask for its fields to be stored again then, as Cosmos's do to show the SQL that dbt has compiled.
    """
    try:
        yield
    except Exception:
        try:
            _report_label(ti, context, env)
        except Exception as error:
            log_failure("The map_index_template cannot be rendered", error)
        raise
    finally:
        if getattr(ti.task, "overwrite_rtif_after_execution", False):
            report_fields(ti)
    _report_label(ti, context, env)


def _report_label(ti: TaskInstance, context: Context, env: Any) -> None:
    if ti.task.expansion and (template := context.get("map_index_template")):
        label = _Plain(_SPARE_CHARACTERS).of(str(env.from_string(template).render(context)))
        ti.rendered_map_index = label
        log.info("Map index %s is %s", ti.map_index, label)
        engine.notify({"op": "rendered", "members": {"map_label": label}})
