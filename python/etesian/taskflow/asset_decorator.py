"""`@asset`: a function that is an asset, and the one-task DAG that updates it."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Collection, Mapping
from typing import Any

from etesian.authoring.dag import DAG
from etesian.authoring.scope import DagContext
from etesian.config import settings
from etesian.operators.python import PythonOperator
from etesian.taskflow.decorators import Task
from etesian.values.assets import Asset, AssetAll, AssetNameRef, BaseAsset

Function = Callable[..., Any]

_NOT_INLETS = ("self", "context", "outlet_events")


class _AssetMainOperator(PythonOperator):
    """Each parameter without a default gets the asset of its name; `self` gets the function's own."""

    def __init__(self, *, own_name: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._own_name = own_name

    def determine_kwargs(self, context: Mapping[str, Any]) -> Mapping[str, Any]:
        from etesian.runtime.asset_events import resolve

        # Its own needs no look-up, so a file outside the dags folder can be tested too.
        at_hand: dict[str, Any] = {"context": context, "outlet_events": context.get("outlet_events")}
        if own := [each for each in self.outlets if getattr(each, "name", None) == self._own_name]:
            at_hand["self"] = own[0]
        return {
            name: at_hand[name]
            if name in at_hand
            else resolve(AssetNameRef(self._own_name if name == "self" else name))
            for name in _required_parameters(self.python_callable)
        }


def _required_parameters(function: Function) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    for each in parameters:
        if each.default is each.empty and each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise TypeError(f"the @asset function {function.__name__} can take only named parameters, not {each}")
    return [each.name for each in parameters if each.default is each.empty]


def _is_loaded_by_itself(function: Function) -> bool:
    """Whether the function comes from another DAG file, imported only to schedule on its asset."""
    file = os.path.realpath(inspect.getfile(inspect.unwrap(function)))
    if not DagContext.importing or file == os.path.realpath(DagContext.importing):
        return False
    folder = settings.text("core", "dags_folder")
    return bool(folder and file.startswith(os.path.join(os.path.realpath(os.path.expanduser(folder)), "")))


class _DagOptions:
    """Any argument of a DAG's is taken, besides those that Airflow's `@asset` has."""

    def __init__(
        self,
        *,
        schedule: Any,
        dag_id: str | None = None,
        dag_display_name: str | None = None,
        description: str | None = None,
        is_paused_upon_creation: bool | None = None,
        params: Mapping[str, Any] | None = None,
        on_success_callback: Any = None,
        on_failure_callback: Any = None,
        access_control: Mapping[str, Any] | None = None,
        owner_links: dict[str, str] | None = None,
        tags: Collection[str] | None = None,
        **more: Any,
    ) -> None:
        given = {name: value for name, value in locals().items() if name not in ("self", "more")}
        vars(self).update(given)
        self._dag_options = given | more

    def create_dag(self, *, default_dag_id: str) -> DAG:
        dag_id = self._dag_options["dag_id"] or default_dag_id
        return DAG(catchup=False, **{**self._dag_options, "dag_id": dag_id})

    def _define(self, function: Function, name: str, outlets: list[BaseAsset]) -> None:
        plain = function.function if isinstance(function, Task) else function
        if plain.__qualname__ != plain.__name__:
            raise ValueError(f"@asset is for a module's own functions, and {plain.__qualname__} is a nested function")
        with self.create_dag(default_dag_id=name) as dag:
            dag.auto_register = not _is_loaded_by_itself(plain)
            if isinstance(function, Task):
                if "outlets" in function.kwargs:
                    raise TypeError(f"the @task under @asset {name!r} cannot have outlets of its own")
                function.override(outlets=outlets)()
                return
            inlets = [AssetNameRef(each) for each in _required_parameters(function) if each not in _NOT_INLETS]
            _AssetMainOperator(
                task_id=function.__name__, python_callable=function, own_name=name, inlets=inlets, outlets=outlets
            )


class asset(_DagOptions):
    """`schedule` and any further arguments are the DAG's."""

    def __init__(
        self,
        *,
        name: str | None = None,
        uri: Any = None,
        group: str | None = None,
        extra: dict[str, Any] | None = None,
        watchers: list[Any] | None = None,
        **dag_options: Any,
    ) -> None:
        super().__init__(**dag_options)
        self._name = name
        self._asset_options = {"uri": uri, "group": group, "extra": extra, "watchers": watchers}

    def __call__(self, function: Function) -> Asset:
        defined = Asset(self._name or function.__name__, **self._asset_options)
        self._define(function, defined.name, [defined])
        return defined

    class multi(_DagOptions):
        """For a function that updates several assets. The result stands for all of them."""

        def __init__(self, *, outlets: Collection[BaseAsset], **dag_options: Any) -> None:
            if not outlets:
                raise ValueError("@asset.multi needs at least one outlet")
            super().__init__(**dag_options)
            self.outlets = outlets

        def __call__(self, function: Function) -> BaseAsset:
            self._define(function, function.__name__, list(self.outlets))
            return AssetAll(*self.outlets)
