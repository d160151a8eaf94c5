"""Run by a real Airflow's Python: writes the names of its settings and arguments, as JSON, to the first argument."""

import importlib
import inspect
import json
import pkgutil
import sys
from pathlib import Path

import airflow
from airflow.configuration import conf

import yaml


def settings():
    described = [yaml.safe_load((Path(airflow.__file__).parent / "config_templates/config.yml").read_text())]
    for provider in sys.argv[2:]:
        module = importlib.import_module(f"airflow.providers.{provider}.get_provider_info")
        described.append(module.get_provider_info()["config"])
    options = {
        (section, key): option
        for sections in described
        for section, body in sections.items()
        for key, option in body["options"].items()
    }
    return {
        "keys": list(options),
        "sensitive": [name for name, option in options.items() if option.get("sensitive")],
        "renamed": [(later, earlier[:2]) for later, earlier in conf.deprecated_options.items()],
    }


def classes():
    if airflow.__version__.startswith("2."):
        from airflow.models import DAG, BaseOperator
        from airflow.sensors.base import BaseSensorOperator
        from airflow.utils.task_group import TaskGroup

        home = "airflow"
        paths = {DAG: "airflow", TaskGroup: "airflow.utils.task_group", BaseOperator: "airflow.models"}
    else:
        from airflow.sdk import DAG, BaseOperator, BaseSensorOperator, TaskGroup

        home = "airflow.providers.standard"
        paths = dict.fromkeys((DAG, TaskGroup, BaseOperator, BaseSensorOperator), "airflow.sdk")
    for package in (f"{home}.operators", f"{home}.sensors"):
        for module in pkgutil.iter_modules(importlib.import_module(package).__path__, f"{package}."):
            for name, kind in vars(importlib.import_module(module.name)).items():
                is_task = isinstance(kind, type) and issubclass(kind, BaseOperator)
                if is_task and kind.__module__ == module.name and not name.startswith("_"):
                    paths[kind] = module.name
    return paths


def arguments(kind):
    constructors = (vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base))
    parameters = (
        each
        for constructor in constructors
        # A logging mixin's `context` is not an argument of tasks.
        if "LoggingMixin" not in constructor.__qualname__
        for each in list(inspect.signature(constructor).parameters.values())[1:]
    )
    return sorted({each.name for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)})


found = [(path, kind.__name__, arguments(kind)) for kind, path in classes().items()]
Path(sys.argv[1]).write_text(json.dumps({"version": airflow.__version__, **settings(), "classes": found}))
