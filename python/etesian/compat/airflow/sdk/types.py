from etesian.authoring.operator import BaseOperator as Operator
from etesian.runtime.asset_events import OutletEventAccessor as OutletEventAccessorProtocol
from etesian.runtime.asset_events import OutletEventAccessors as OutletEventAccessorsProtocol
from etesian.runtime.context import Context
from etesian.runtime.dag_run import DagRun as DagRunProtocol
from etesian.runtime.task_instance import TaskInstance, TaskInstanceKey
from etesian.runtime.task_instance import TaskInstance as RuntimeTaskInstanceProtocol

__all__ = [
    "Context",
    "DagRunProtocol",
    "Operator",
    "OutletEventAccessorProtocol",
    "OutletEventAccessorsProtocol",
    "RuntimeTaskInstanceProtocol",
    "TaskInstance",
    "TaskInstanceKey",
]
