"""A DAG's graph as data or as a drawing, for `airflow.utils.dag_edges`, `task_group` and `dot_renderer`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from etesian.authoring.dag import DAG
from etesian.authoring.mapping import MappedTaskGroup
from etesian.authoring.task_group import TaskGroup
from etesian.exceptions import AirflowException
from etesian.states import State


def _joins(group: TaskGroup) -> list[str]:
    """The ids of the points at which the edges to a whole group meet, and those from it."""
    sides = {
        "upstream": group.upstream_group_ids or group.upstream_task_ids,
        "downstream": group.downstream_group_ids or group.downstream_task_ids,
    }
    return [f"{group.group_id}.{side}_join_id" for side, is_linked in sides.items() if is_linked]


def dag_edges(dag: DAG) -> list[dict[str, Any]]:
    """The edges to draw. Those that were set on a whole group go through its joins."""
    groups = dag.task_group.get_task_group_dict()
    edges = {(task.task_id, other) for task in dag.tasks for other in task.downstream_task_ids}
    replaced: set[tuple[str, str]] = set()

    def route(firsts: list[str], joins: list[str], lasts: list[str]) -> None:
        stages = [firsts, *([join] for join in joins), lasts]
        for at, stage in enumerate(stages):
            for distance, later in enumerate(stages[at + 1 :]):
                (replaced if distance else edges).update((a, b) for a in stage for b in later)

    def ids(tasks: Iterable[Any]) -> list[str]:
        return [task.task_id for task in tasks]

    for name, group in groups.items():
        way_in, way_out = f"{name}.upstream_join_id", f"{name}.downstream_join_id"
        for other in group.downstream_group_ids:
            route(ids(group.get_leaves()), [way_out, f"{other}.upstream_join_id"], ids(groups[other].get_roots()))
        if group.downstream_task_ids:
            route(ids(group.get_leaves()), [way_out], list(group.downstream_task_ids))
        if group.upstream_task_ids:
            route(list(group.upstream_task_ids), [way_in], ids(group.get_roots()))

    def describe(source: str, target: str) -> dict[str, Any]:
        first, second = dag.task_dict.get(source), dag.task_dict.get(target)
        marks = {
            "is_setup_teardown": bool(first and second and first.is_setup and second.is_teardown),
            "label": dag.get_edge_info(source, target).get("label"),
        }
        return {"source_id": source, "target_id": target} | {name: value for name, value in marks.items() if value}

    return [describe(*edge) for edge in sorted(edges - replaced)]


def task_group_to_dict(task_item_or_group: Any) -> dict[str, Any]:
    """The tree that Airflow 2's graph page drew."""
    node = task_item_or_group
    look = {"label": node.label, "labelStyle": f"fill:{node.ui_fgcolor};", "style": f"fill:{node.ui_color};"}
    rounded = {**look, "rx": 5, "ry": 5}
    if not isinstance(node, TaskGroup):
        role = "setup" if node.is_setup else node.is_teardown and "teardown"
        marks = {"isMapped": node.is_mapped, "setupTeardownType": role}
        return {"id": node.task_id, "value": rounded | {name: value for name, value in marks.items() if value}}
    members: Iterable[Any] = node.children.values()
    children = [task_group_to_dict(child) for child in sorted(members, key=lambda each: each.label)]
    children += [{"id": join, "value": {**look, "label": "", "shape": "circle"}} for join in _joins(node)]
    marks = {"clusterLabelPos": "top", "tooltip": node.tooltip, "isMapped": isinstance(node, MappedTaskGroup)}
    return {"id": node.group_id, "value": {**rounded, "style": f"fill:{node.ui_color}", **marks}, "children": children}


def render_dag(dag: DAG, tis: Iterable[Any] | None = None) -> Any:
    """A `graphviz.Digraph`. With task instances, each task has the colour of its state."""
    try:
        import graphviz  # type: ignore[import-not-found,import-untyped,unused-ignore]
    except ImportError as error:
        raise AirflowException("render_dag needs the package graphviz") from error
    states = {ti.task_id: ti.state for ti in tis or ()}

    def paint(line: str, fill: str) -> dict[str, str]:
        # Graphviz knows no colours of three digits.
        long = ("#" + "".join(2 * digit for digit in c[1:]) if len(c) == 4 and c[0] == "#" else c for c in (line, fill))
        return dict(zip(("color", "fillcolor"), long, strict=True), style="filled,rounded")

    def draw(group: TaskGroup, graph: Any) -> None:
        for join in _joins(group):
            graph.node(join, "", shape="circle", width="0.2", height="0.2", **paint(group.ui_fgcolor, group.ui_color))
        child: Any
        for name, child in sorted(group.children.items()):
            if isinstance(child, TaskGroup):
                with graph.subgraph(name=f"cluster_{name}") as inner:
                    frame = paint(child.ui_fgcolor, "#6495ed7f") | {"style": "filled"}
                    inner.attr(shape="rectangle", label=child.label, **frame)
                    draw(child, inner)
            else:
                state = states.get(name)
                colours = (State.color_fg(state), State.color(state)) if states else (child.ui_fgcolor, child.ui_color)
                graph.node(name, child.label, shape="rectangle", **paint(*colours))

    whole = graphviz.Digraph(dag.dag_id, graph_attr={"rankdir": "LR", "labelloc": "t", "label": dag.dag_id})
    draw(dag.task_group, whole)
    for edge in dag_edges(dag):
        whole.edge(edge["source_id"], edge["target_id"], edge.get("label"))
    return whole
