"""The ways in which dag-factory 0.x spells objects, which 1.x writes with `__type__`."""

from __future__ import annotations

import importlib
import re
from typing import Any

from etesian.authoring.errors import DagError
from etesian.authoring.user_code import named_in_data
from etesian.yaml_dags.callables import Finder

# A KubernetesPodOperator's arguments that are lists of mappings, and the class of an item.
_POD_LISTS = {
    "ports": "V1ContainerPort",
    "volume_mounts": "V1VolumeMount",
    "env_vars": "V1EnvVar",
    "env_from": "V1EnvFromSource",
    "image_pull_secrets": "V1LocalObjectReference",
    "tolerations": "V1Toleration",
    "init_containers": "V1Container",
    "pod_runtime_info_envs": "V1EnvVar",
    "host_aliases": "V1HostAlias",
}
_POD_OBJECTS = {
    "container_resources": "V1ResourceRequirements",
    "container_security_context": "V1SecurityContext",
    "dns_config": "V1PodDNSConfig",
    "full_pod_spec": "V1Pod",
}
POD_ARGUMENTS = (*_POD_LISTS, *_POD_OBJECTS, "secrets", "volumes")


def timetable_from(given: Any, finder: Finder) -> Any:
    """Makes `{callable: ..., params: ...}`, and gives any other schedule back."""
    if not (isinstance(given, dict) and "callable" in given):
        return given
    if unknown := given.keys() - {"callable", "params"}:
        raise DagError(f"a timetable has no key {min(unknown)!r}", "put the timetable's arguments under `params`")
    return named_in_data(finder.by_path(given["callable"]))(**given.get("params") or {})


def runs_a_pod(kind: type) -> bool:
    return any(base.__name__ == "KubernetesPodOperator" for base in kind.__mro__)


def pod_argument(name: str, given: Any) -> Any:
    """Turns mappings into the Kubernetes client's objects, and keeps those that are objects already."""
    models = importlib.import_module("kubernetes.client.models")
    if name in _POD_OBJECTS:
        return _made(getattr(models, _POD_OBJECTS[name]), given)
    if not isinstance(given, list):
        return given
    if name == "volumes":
        return [_made(models.V1Volume, _with_configs(each)) for each in given]
    if name == "secrets":
        secret = importlib.import_module("airflow.providers.cncf.kubernetes.secret").Secret
        return [_made(secret, each) for each in given]
    return [_made(getattr(models, _POD_LISTS[name]), each) for each in given]


def _with_configs(volume: Any) -> Any:
    if not isinstance(volume, dict):
        return volume
    return {key: value for key, value in volume.items() if key != "configs"} | (volume.get("configs") or {})


def _made(kind: Any, given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    return kind(**{re.sub(r"(?<=[a-z])([A-Z]+)", r"_\1", key).lower(): value for key, value in given.items()})
