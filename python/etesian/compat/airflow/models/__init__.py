from etesian.authoring.dag import DAG
from etesian.authoring.lateness import SlaMiss
from etesian.authoring.mapping import MappedOperator
from etesian.authoring.node import ID_LEN
from etesian.authoring.operator import BaseOperator
from etesian.authoring.operator import BaseOperator as Operator
from etesian.authoring.xcom_arg import XCOM_RETURN_KEY
from etesian.loading.dag_bag import DagBag
from etesian.operators.branch import SkipMixin
from etesian.runtime.changes import clear_task_instances
from etesian.runtime.connection import Connection
from etesian.runtime.dag_model import DagModel, DagTag
from etesian.runtime.dag_run import DagRun
from etesian.runtime.pool import Pool
from etesian.runtime.rendered_fields import RenderedTaskInstanceFields
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.variable import Variable
from etesian.runtime.xcom import BaseXCom, XCom
from etesian.shims.refused import (
    Base,
    DagWarning,
    Log,
    TaskFail,
    TaskReschedule,
    Trigger,
)
from etesian.utils.links import BaseOperatorLink
from etesian.utils.module_loading import reach_submodules
from etesian.values.params import Param

__all__ = [
    "DAG",
    "ID_LEN",
    "XCOM_RETURN_KEY",
    "Base",
    "BaseOperator",
    "BaseOperatorLink",
    "BaseXCom",
    "Connection",
    "DagBag",
    "DagModel",
    "DagRun",
    "DagTag",
    "DagWarning",
    "Log",
    "MappedOperator",
    "Operator",
    "Param",
    "Pool",
    "RenderedTaskInstanceFields",
    "SkipMixin",
    "SlaMiss",
    "TaskFail",
    "TaskInstance",
    "TaskReschedule",
    "Trigger",
    "Variable",
    "XCom",
    "clear_task_instances",
]

reach_submodules(__name__)
