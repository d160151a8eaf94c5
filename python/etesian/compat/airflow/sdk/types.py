from etesian.authoring.operator import BaseOperator as Operator
from etesian.runtime.asset_events import OutletEventAccessor as OutletEventAccessorProtocol
from etesian.runtime.asset_events import OutletEventAccessors as OutletEventAccessorsProtocol
from etesian.runtime.dag_run import DagRun as DagRunProtocol
from etesian.runtime.task_instance import TaskInstance as RuntimeTaskInstanceProtocol
from etesian.runtime.task_instance import TaskInstanceKey

__all__ = [
    "DagRunProtocol",
    "Operator",
    "OutletEventAccessorProtocol",
    "OutletEventAccessorsProtocol",
    "RuntimeTaskInstanceProtocol",
    "TaskInstanceKey",
]
