"""The links of the operators that concern another DAG."""

from __future__ import annotations

from typing import Any

from etesian.config.configuration import conf
from etesian.runtime.xcom import XCom
from etesian.utils.links import BaseOperatorLink

XCOM_RUN_ID = "trigger_run_id"
XCOM_EXTERNAL_RUN_IDS = "external_run_ids"


class _RunLink(BaseOperatorLink):
    def __init__(self, *, is_published: bool = True) -> None:
        self.is_published = is_published

    def _address(self, dag_id: str, run_ids: list[str]) -> str:
        """That of the run, or of the DAG's runs if there are several, or of the DAG if there is none."""
        page = f"{conf.get('api', 'base_url', fallback='/').rstrip('/')}/dags/{dag_id}"
        if len(run_ids) == 1:
            return f"{page}/runs/{run_ids[0]}"
        return f"{page}/runs" if run_ids else page


class TriggerDagRunLink(_RunLink):
    name = "Triggered DAG"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        run_id = XCom.get_value(ti_key=ti_key, key=XCOM_RUN_ID)
        return self._address(operator.trigger_dag_id, [run_id] if run_id else [])


class ExternalDagLink(_RunLink):
    name = "External DAG"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return self._address(operator.external_dag_id, XCom.get_value(ti_key=ti_key, key=XCOM_EXTERNAL_RUN_IDS) or [])
