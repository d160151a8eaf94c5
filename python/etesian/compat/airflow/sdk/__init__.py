from airflow.sdk.execution_time import macros
from etesian.authoring.dag import DAG
from etesian.authoring.edges import EdgeModifier, Label, chain, chain_linear, cross_downstream
from etesian.authoring.operator import BaseOperator
from etesian.authoring.task_group import TaskGroup
from etesian.authoring.timetables import (
    AssetOrTimeSchedule,
    CronDataIntervalTimetable,
    CronTriggerTimetable,
    DeltaDataIntervalTimetable,
    DeltaTriggerTimetable,
    EventsTimetable,
    MultipleCronTriggerTimetable,
)
from etesian.authoring.xcom_arg import XComArg
from etesian.config.configuration import conf
from etesian.hooks.base import BaseHook
from etesian.hooks.notifier import BaseNotifier
from etesian.operators.asynchronous import BaseAsyncOperator
from etesian.operators.branch import BaseBranchOperator, BranchMixIn, SkipMixin
from etesian.runtime.connection import Connection
from etesian.runtime.context import Context, get_current_context, get_parsing_context
from etesian.runtime.state_store import NEVER_EXPIRE
from etesian.runtime.task_instance import TaskInstance
from etesian.runtime.variable import Variable
from etesian.runtime.xcom import BaseXCom
from etesian.sensors.base import BaseSensorOperator, PokeReturnValue
from etesian.states import DagRunState, TaskInstanceState, TriggerRule, WeightRule
from etesian.storage.path import ObjectStoragePath
from etesian.taskflow.asset_decorator import asset
from etesian.taskflow.decorators import dag, result, setup, task, task_group, teardown
from etesian.utils.links import BaseOperatorLink
from etesian.utils.module_loading import import_when_used, reach_submodules
from etesian.values.assets import Asset, AssetAccessControl, AssetAlias, AssetAll, AssetAny, AssetWatcher, Metadata
from etesian.values.fields import literal
from etesian.values.params import Param, ParamsDict

__all__ = [
    "DAG",
    "NEVER_EXPIRE",
    "Asset",
    "AssetAccessControl",
    "AssetAlias",
    "AssetAll",
    "AssetAny",
    "AssetOrTimeSchedule",
    "AssetWatcher",
    "AsyncCallback",
    "BaseAsyncOperator",
    "BaseBranchOperator",
    "BaseDeadlineReference",
    "BaseHook",
    "BaseNotifier",
    "BaseOperator",
    "BaseOperatorLink",
    "BaseSensorOperator",
    "BaseXCom",
    "BranchMixIn",
    "Connection",
    "Context",
    "CronDataIntervalTimetable",
    "CronTriggerTimetable",
    "DagRunState",
    "DeadlineAlert",
    "DeadlineReference",
    "DeltaDataIntervalTimetable",
    "DeltaTriggerTimetable",
    "EdgeModifier",
    "EventsTimetable",
    "ExceptionRetryPolicy",
    "Label",
    "Metadata",
    "MultipleCronTriggerTimetable",
    "ObjectStoragePath",
    "Param",
    "ParamsDict",
    "PokeReturnValue",
    "ResumableJobMixin",
    "RetryAction",
    "RetryDecision",
    "RetryPolicy",
    "RetryRule",
    "SkipMixin",
    "SyncCallback",
    "TaskGroup",
    "TaskInstance",
    "TaskInstanceState",
    "TriggerRule",
    "Variable",
    "WeightRule",
    "XComArg",
    "asset",
    "chain",
    "chain_linear",
    "conf",
    "cross_downstream",
    "dag",
    "deadline_reference",
    "get_current_context",
    "get_parsing_context",
    "literal",
    "macros",
    "result",
    "setup",
    "task",
    "task_group",
    "teardown",
]

reach_submodules(
    __name__,
    **dict.fromkeys(("AsyncCallback", "SyncCallback"), "definitions.callback"),
    **dict.fromkeys(
        ("BaseDeadlineReference", "DeadlineAlert", "DeadlineReference", "deadline_reference"), "definitions.deadline"
    ),
    ResumableJobMixin="bases.resumablejobmixin",
    **dict.fromkeys(
        ("ExceptionRetryPolicy", "RetryAction", "RetryDecision", "RetryPolicy", "RetryRule"), "definitions.retry_policy"
    ),
)
import_when_used(
    __name__,
    "etesian.authoring.partitions.timetables",
    "CronPartitionTimetable",
    "PartitionedAssetTimetable",
    "PartitionedAtRuntime",
)
import_when_used(
    __name__,
    "airflow.partition_mappers",
    *[
        "AllowedKeyMapper",
        "ChainMapper",
        "DayWindow",
        "FanOutMapper",
        "FixedKeyMapper",
        "HourWindow",
        "IdentityMapper",
        "MinimumCount",
        "MonthWindow",
        "PartitionMapper",
        "ProductMapper",
        "QuarterWindow",
        "RollupMapper",
        "SegmentWindow",
        "StartOfDayMapper",
        "StartOfHourMapper",
        "StartOfMonthMapper",
        "StartOfQuarterMapper",
        "StartOfWeekMapper",
        "StartOfYearMapper",
        "WaitForAll",
        "WeekWindow",
        "Window",
        "YearWindow",
    ],
)
