from etesian.authoring.dag import DAG
from etesian.authoring.dag_bag import DagBag
from etesian.authoring.mapping import MappedOperator
from etesian.authoring.operator import BaseOperator
from etesian.authoring.params import Param
from etesian.authoring.xcom_arg import XCOM_RETURN_KEY
from etesian.operators.branch import SkipMixin
from etesian.runtime.connection import Connection
from etesian.runtime.dag_run import DagRun
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.variable import Variable
from etesian.runtime.xcom import BaseXCom, XCom
from etesian.utils.links import BaseOperatorLink
from etesian.utils.module_loading import reach_submodules
from etesian.utils.refused import DagModel, DagTag, Pool

__all__ = [
    "DAG",
    "XCOM_RETURN_KEY",
    "BaseOperator",
    "BaseOperatorLink",
    "BaseXCom",
    "Connection",
    "DagBag",
    "DagModel",
    "DagRun",
    "DagTag",
    "MappedOperator",
    "Param",
    "Pool",
    "SkipMixin",
    "TaskInstance",
    "Variable",
    "XCom",
]

reach_submodules(__name__)
