"""The standard triggers, for users' own deferrable operators."""

from __future__ import annotations

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Hashable
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from etesian import timezone
from etesian.hooks.filesystem import any_file_matches
from etesian.utils.instants import as_instant
from etesian.values.triggers import BaseEventTrigger, BaseTrigger, TaskSuccessEvent, TriggerEvent

# A trigger's path is stored, so it is Airflow's, which every later release will have.
_STANDARD = "airflow.providers.standard.triggers"


class DateTimeTrigger(BaseTrigger):
    """Fires at `moment`, which is also its payload. `target_time` gives it as text, which may still be a template."""

    def __init__(
        self,
        moment: datetime | None = None,
        *,
        target_time: str | datetime | None = None,
        end_from_trigger: bool = False,
    ) -> None:
        super().__init__()
        if (moment is None) == (target_time is None):
            raise TypeError("DateTimeTrigger takes exactly one of moment and target_time")
        if not isinstance(moment, datetime | None):
            raise TypeError(f"moment must be a datetime, not {moment!r}")
        if moment and moment.tzinfo is None:
            raise ValueError(f"moment {moment} needs a time zone")
        if moment:
            self.moment = timezone.convert_to_utc(moment)
        self.target_time = target_time
        self.end_from_trigger = end_from_trigger

    @cached_property
    def moment(self) -> datetime:
        return as_instant(self.target_time or None, "target_time")

    def serialize(self) -> tuple[str, dict[str, Any]]:
        name = "moment" if "moment" in vars(self) else "target_time"
        arguments = {name: getattr(self, name), "end_from_trigger": self.end_from_trigger}
        return f"{_STANDARD}.temporal.DateTimeTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        # Short sleeps follow a clock that is set or a machine that is suspended.
        while (left := self.moment.timestamp() - timezone.utcnow().timestamp()) > 0:
            await asyncio.sleep(min(left, 60))
        yield TaskSuccessEvent() if self.end_from_trigger else TriggerEvent(self.moment)


class TimeDeltaTrigger(DateTimeTrigger):
    def __init__(self, delta: timedelta, *, end_from_trigger: bool = False) -> None:
        super().__init__(timezone.utcnow() + delta, end_from_trigger=end_from_trigger)


class FileTrigger(BaseTrigger):
    def __init__(self, filepath: str, recursive: bool = False, poke_interval: float = 5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filepath = filepath
        self.recursive = recursive
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"filepath": self.filepath, "recursive": self.recursive, "poke_interval": self.poke_interval}
        return f"{_STANDARD}.file.FileTrigger", arguments

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while not any_file_matches(self.filepath, self.recursive):
            await asyncio.sleep(self.poke_interval)
        yield TriggerEvent(True)


class SuccessTrigger(BaseTrigger):
    """Fires at once."""

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return "airflow.triggers.testing.SuccessTrigger", {}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(True)


class FailureTrigger(SuccessTrigger):
    def serialize(self) -> tuple[str, dict[str, Any]]:
        return "airflow.triggers.testing.FailureTrigger", {}

    def run(self) -> AsyncIterator[TriggerEvent]:
        raise ValueError("FailureTrigger always fails")


class FileDeleteTrigger(BaseEventTrigger):
    """Fires when the file appears, and deletes it."""

    def __init__(self, filepath: str, poke_interval: float = 5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filepath = filepath
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return f"{_STANDARD}.file.FileDeleteTrigger", {"filepath": self.filepath, "poke_interval": self.poke_interval}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        while not os.path.isfile(self.filepath):
            await asyncio.sleep(self.poke_interval)
        os.remove(self.filepath)
        yield TriggerEvent(True)


class DirectoryFileDeleteTrigger(BaseEventTrigger):
    """The same for a name in a folder. Triggers on one folder can share its listings."""

    def __init__(self, *, directory: str, filename: str, poke_interval: float = 5) -> None:
        super().__init__()
        self.directory = directory
        self.filename = filename
        self.poke_interval = poke_interval

    def serialize(self) -> tuple[str, dict[str, Any]]:
        arguments = {"directory": self.directory, "filename": self.filename, "poke_interval": self.poke_interval}
        return f"{_STANDARD}.file.DirectoryFileDeleteTrigger", arguments

    def shared_stream_key(self) -> Hashable:
        return "directory-scan", os.path.realpath(self.directory), self.poke_interval

    @classmethod
    async def open_shared_stream(cls, kwargs: dict[str, Any]) -> AsyncIterator[Any]:
        """A folder that is not there yet is empty. Trouble that may pass costs one listing."""
        folder = os.path.normpath(kwargs["directory"])
        while True:
            try:
                names = await asyncio.to_thread(os.listdir, folder)
            except FileNotFoundError:
                yield {"directory": folder, "names": set()}
            except (PermissionError, NotADirectoryError):
                raise
            except OSError as error:
                cls.logger().warning("Cannot list %s for now: %s", folder, error)
            else:
                yield {"directory": folder, "names": set(names)}
            await asyncio.sleep(kwargs["poke_interval"])

    async def filter_shared_stream(self, shared_stream: AsyncIterator[Any]) -> AsyncIterator[TriggerEvent]:
        async for listing in shared_stream:
            if self.filename in listing["names"] and _remove(path := os.path.join(listing["directory"], self.filename)):
                yield TriggerEvent({"filepath": path})
                return

    async def run(self) -> AsyncIterator[TriggerEvent]:
        async for event in self.filter_shared_stream(self.open_shared_stream(self.serialize()[1])):
            yield event


def _remove(path: str) -> bool:
    """False if another has taken the file first."""
    with contextlib.suppress(FileNotFoundError):
        os.remove(path)
        return True
    return False
