"""Triggers' members and retry rules, with no engine."""

from types import SimpleNamespace

import pytest

from etesian.values.retry_policy import ExceptionRetryPolicy, RetryAction, RetryRule
from etesian.values.triggers import BaseEventTrigger, StartTriggerArgs


class Poll(BaseEventTrigger):
    run = None

    def __init__(self, **members):
        super().__init__()
        for name, value in members.items():
            setattr(self, name, value)

    def serialize(self):
        return "polls.Poll", {"path": self.path}


def test_a_trigger_renders_the_fields_that_its_operator_starts_it_with():
    start = StartTriggerArgs("polls.Poll", "done", {"path": "", "mode": ""})
    task = SimpleNamespace(template_fields=["path", "other"], template_ext=(), start_trigger_args=start)
    trigger = Poll(path="/{{ ds }}", mode="{{ ds }}", other="{{ ds }}")
    trigger.task_instance = SimpleNamespace(task_id="t", task=task)
    trigger.render_template_fields({"ds": "monday"})
    assert (trigger.path, trigger.mode, trigger.other) == ("/monday", "{{ ds }}", "{{ ds }}")
    assert (trigger.task, trigger.task_id, repr(trigger)) == (task, "t", "<polls.Poll path=/monday>")


def test_a_triggers_own_task_and_task_id_stay_its_own():
    trigger = Poll(task="arn", task_id="awaited")
    trigger.task_instance = SimpleNamespace(task_id="t")
    assert (trigger.task, trigger.task_id) == ("arn", "awaited")


def test_triggers_that_watch_the_same_have_one_hash():
    assert Poll.hash("a.B", {"x": 1, "y": 2}) == Poll.hash("a.B", {"y": 2, "x": 1}) != Poll.hash("a.B", {"x": 1})


def test_a_policy_decides_the_same_after_a_trip_through_its_form():
    policy = ExceptionRetryPolicy([RetryRule([KeyError, "builtins.OSError"], reason="flaky")], RetryAction.FAIL)
    again = ExceptionRetryPolicy.deserialize(policy.serialize())
    decisions = [again.evaluate(error, 1, 3) for error in (KeyError(), TimeoutError(), ValueError())]
    assert [(each.action.value, each.reason) for each in decisions] == [*2 * [("retry", "flaky")], ("fail", None)]
    with pytest.raises(ValueError, match="dotted import path"):
        RetryRule("KeyError")
