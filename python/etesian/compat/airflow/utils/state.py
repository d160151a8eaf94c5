from etesian.shims.small_utils import CallbackState, JobState
from etesian.states import DagRunState, IntermediateTIState, State, TaskInstanceState, TerminalTIState

__all__ = [
    "CallbackState",
    "DagRunState",
    "IntermediateTIState",
    "JobState",
    "State",
    "TaskInstanceState",
    "TerminalTIState",
]
