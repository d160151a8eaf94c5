import type { Structure } from "../api/types";
import { type Branch, rowsOf } from "../lib/tree";
import type { Size, Sketch } from "./layout";

/** Wide enough for a name, within reason. */
export const nodeSize = (name: string): Size => ({
  width: Math.min(300, Math.max(144, name.length * 8 + 52)),
  height: 48,
});

/** A DAG's graph, in which each closed group is one node that takes its tasks' edges. */
export function sketchOf({ tasks, edge_labels }: Structure, tree: Branch[], closed: ReadonlySet<string>): Sketch {
  const nodes: Sketch["nodes"] = [];
  const shownAs = new Map<string, string>();
  const frames: string[] = [];
  for (const branch of rowsOf(tree, closed)) {
    const isFrame = branch.children !== undefined && !closed.has(branch.id);
    nodes.push({
      id: branch.key,
      parent: frames[branch.depth - 1],
      size: isFrame ? undefined : nodeSize(branch.label),
    });
    if (isFrame) frames[branch.depth] = branch.key;
    else for (const id of branch.taskIds) shownAs.set(id, branch.key);
  }

  const pair = (from = "", to = "") => JSON.stringify([from, to]);
  const labels = new Map(edge_labels.map(({ from, to, label }) => [pair(from, to), label]));
  const edges = new Map<string, Sketch["edges"][number]>();
  for (const { task_id, upstream } of tasks) {
    for (const position of upstream) {
      const above = tasks[position]?.task_id ?? "";
      const [from, to] = [shownAs.get(above), shownAs.get(task_id)];
      if (from && to && from !== to) edges.set(pair(from, to), { from, to, label: labels.get(pair(above, task_id)) });
    }
  }
  return { nodes, edges: [...edges.values()] };
}
