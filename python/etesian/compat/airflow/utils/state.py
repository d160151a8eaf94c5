from etesian.states import DagRunState, IntermediateTIState, State, TaskInstanceState, TerminalTIState

__all__ = ["DagRunState", "IntermediateTIState", "State", "TaskInstanceState", "TerminalTIState"]
