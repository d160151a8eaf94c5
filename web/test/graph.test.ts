import assert from "node:assert/strict";
import { test } from "node:test";
import type { Structure, Task } from "../src/api/types";
import { layOut } from "../src/graph/layout";
import { sketchOf } from "../src/graph/sketch";
import { rowsOf, treeOf } from "../src/lib/tree";

const task = (task_id: string, group: string | null, ...upstream: number[]) =>
  ({ task_id, group, upstream, is_mapped: false }) as Task;
const group = (id: string, parent: string | null) => ({ id, parent, label: id, is_mapped: false });
const structure: Structure = {
  tasks: [task("__proto__", null), task("g.a", "g", 0), task("g.h.b", "g.h", 0), task("end", null, 1, 2)],
  groups: [group("g", null), group("g.h", "g"), group("empty", null)],
  edge_labels: [],
};
const tree = treeOf(structure);

test("a closed group hides its rows until a filter finds them", () => {
  const labels = (closed: string[], filter?: string) => rowsOf(tree, new Set(closed), filter).map(({ label }) => label);
  assert.deepEqual(labels([]), ["__proto__", "g", "a", "g.h", "b", "end"]);
  assert.deepEqual(labels(["g"]), ["__proto__", "g", "end"]);
  assert.deepEqual(labels(["g"], "H.B"), ["g", "g.h", "b"]);
});

test("tasks side by side keep the file's order", () => {
  const fan = { ...structure, tasks: [task("top", null), ...["a", "b", "c"].map((id) => task(id, null, 0))] };
  for (const axis of ["x", "y"] as const) {
    const { boxes } = layOut(sketchOf(fan, treeOf(fan), new Set()), axis === "x");
    const place = (id: string) => boxes.get(`task:${id}`)?.[axis] ?? NaN;
    assert.ok(place("a") < place("b") && place("b") < place("c"), axis);
  }
});

test("a closed group takes its tasks' edges, once", () => {
  const { edges } = sketchOf(structure, tree, new Set(["g"]));
  assert.deepEqual(
    edges.map(({ from, to }) => `${from} > ${to}`),
    ["task:__proto__ > group:g", "group:g > task:end"],
  );
});

test("edges run to the right, and a frame holds its tasks with room for its title", () => {
  const sketch = sketchOf(structure, tree, new Set());
  const { boxes } = layOut(sketch);
  const box = (id: string) => boxes.get(id) ?? assert.fail(id);
  assert.equal(sketch.edges.length, 4);
  for (const { from, to } of sketch.edges) assert.ok(box(from).x + box(from).width < box(to).x, `${from} ${to}`);
  for (const { id, parent } of sketch.nodes) {
    if (!parent) continue;
    const [inner, outer] = [box(id), box(parent)];
    assert.ok(inner.x > outer.x && inner.x + inner.width < outer.x + outer.width, id);
    assert.ok(inner.y >= outer.y + 24 && inner.y + inner.height < outer.y + outer.height, id);
  }
});

test("a chain of thousands is laid out, in either direction", () => {
  const nodes = Array.from({ length: 5000 }, (_, at) => ({ id: String(at), size: { width: 150, height: 48 } }));
  const edges = nodes.slice(1).map(({ id }, at) => ({ from: String(at), to: id }));
  for (const axis of ["x", "y"] as const) {
    const { lines } = layOut({ nodes, edges }, axis === "y");
    assert.equal(lines.filter(({ points: [start, end] }) => start && end && start[axis] < end[axis]).length, 4999);
  }
});
