"""Tells OpenLineage which task has triggered a run, through that run's conf."""

from __future__ import annotations

import logging
import sys
from typing import Any

from etesian.config import plugins

# Each member of the conf's `openlineage`, and the provider's macro that gives it. Only newer releases have the types.
_MACROS = {
    "parentRunId": "lineage_run_id",
    "parentJobName": "lineage_job_name",
    "parentJobNamespace": "lineage_job_namespace",
    "parentJobType": "lineage_job_type",
    "rootParentRunId": "lineage_root_run_id",
    "rootParentJobName": "lineage_root_job_name",
    "rootParentJobNamespace": "lineage_root_job_namespace",
    "rootParentJobType": "lineage_root_job_type",
}
_TAKE_NO_TASK = ("lineage_job_namespace", "lineage_job_type")


def safe_inject_openlineage_properties_into_dagrun_conf(dr_conf: Any, ti: Any) -> Any:
    """Gives the same conf if lineage is off, if the provider is older than 2.8, or if the conf names a parent."""
    macros = sys.modules.get("airflow.providers.openlineage.plugins.macros") if plugins.reads_lineage() else None
    if ti is None or not hasattr(macros, "lineage_root_job_namespace"):
        return dr_conf
    try:
        given = (dr_conf or {}).get("openlineage") or {}
        if given.keys() & _MACROS.keys():
            return dr_conf
        parent = {
            member: getattr(macros, name)(*(() if name in _TAKE_NO_TASK else (ti,)))
            for member, name in _MACROS.items()
            if hasattr(macros, name)
        }
    except Exception as error:
        logging.getLogger(__name__).warning("The triggered run's lineage will name no parent: %s", error)
        return dr_conf
    return {**(dr_conf or {}), "openlineage": {key: value for key, value in parent.items() if value} | given}
