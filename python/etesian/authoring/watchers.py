"""Triggers that update an asset."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass
class AssetWatcher:
    """Each event of `trigger` updates the asset, while an unpaused DAG is scheduled on it."""

    name: str
    trigger: Any

    def __post_init__(self) -> None:
        from etesian.runtime.triggers import BaseEventTrigger

        if not isinstance(self.trigger, BaseEventTrigger):
            kind = type(self.trigger).__name__
            raise ValueError(f"the trigger of the watcher {self.name!r} must be a BaseEventTrigger, not a {kind}")


def watchers_form(condition: Any) -> list[dict[str, Any]]:
    """The document's `watchers`, for a DAG's asset condition."""
    forms = []
    for _, asset in condition.iter_assets() if condition else ():
        for watcher in asset.watchers:
            from etesian.runtime import trigger_values

            classpath, arguments = watcher.trigger.serialize()
            text = trigger_values.dumps(dict(sorted(arguments.items())))
            forms.append({"name": str(watcher.name), "asset": asset.form(), "classpath": classpath, "arguments": text})
    return forms
