from etesian.authoring.decorators import TaskDecorator, dag, setup, task, task_group, teardown

__all__ = ["TaskDecorator", "dag", "setup", "task", "task_group", "teardown"]
