from etesian.operators.external_triggers import DagStateTrigger, TaskStateTrigger, WorkflowTrigger

__all__ = ["DagStateTrigger", "TaskStateTrigger", "WorkflowTrigger"]
