from unittest import mock


def mock_context(task):
    """A context whose `ti` keeps its XComs in a dict."""
    xcoms = {}
    ti = mock.MagicMock(
        task=task, task_id=task.task_id, dag_id=task.dag_id, run_id="run_id", map_index=-1, try_number=1
    )
    ti.xcom_push.side_effect = lambda key, value, **_: xcoms.__setitem__(key, value)
    ti.xcom_pull.side_effect = lambda *_, key="return_value", default=None, **__: xcoms.get(key, default)
    return {"ti": ti}
