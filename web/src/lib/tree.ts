import type { Structure, Task } from "../api/types";
import { includesFolded } from "./text";

/** A task or a group. */
export interface Branch {
  /** Unique among tasks and groups. */
  key: string;
  id: string;
  label: string;
  depth: number;
  /** Absent for a task. */
  children?: Branch[];
  /** The task itself, or every task under the group. */
  taskIds: string[];
  isMapped: boolean;
}

interface Outline {
  tasks: Pick<Task, "task_id" | "group" | "is_mapped">[];
  groups: Structure["groups"];
}

/** Nests tasks in their groups. A group stands where its first task does, and empty ones are left out. */
export function treeOf({ tasks, groups }: Outline): Branch[] {
  const roots: Branch[] = [];
  const declared = new Map(groups.map((group) => [group.id, group]));
  const paths = new Map<string, Branch[]>();
  const add = (path: Branch[], branch: Branch) => (path.at(-1)?.children ?? roots).push(branch);

  function pathTo(groupId: string | null): Branch[] {
    const group = groupId === null ? undefined : declared.get(groupId);
    if (!group) return [];
    let path = paths.get(group.id);
    if (!path) {
      const above = pathTo(group.parent);
      const { id, label, is_mapped: isMapped } = group;
      const branch = { key: `group:${id}`, id, label, depth: above.length, children: [], taskIds: [], isMapped };
      add(above, branch);
      path = [...above, branch];
      paths.set(id, path);
    }
    return path;
  }

  for (const { task_id: id, group, is_mapped: isMapped } of tasks) {
    const path = pathTo(group);
    const label = group !== null && id.startsWith(`${group}.`) ? id.slice(group.length + 1) : id;
    add(path, { key: `task:${id}`, id, label, depth: path.length, taskIds: [id], isMapped });
    for (const above of path) above.taskIds.push(id);
  }
  return roots;
}

/** The tree from top to bottom. A filter keeps the tasks that match it, and opens their groups. */
export function rowsOf(tree: Branch[], closed: ReadonlySet<string>, filter = ""): Branch[] {
  return tree
    .filter((branch) => !filter || branch.taskIds.some((id) => includesFolded(id, filter)))
    .flatMap((branch) =>
      branch.children && (filter || !closed.has(branch.id))
        ? [branch, ...rowsOf(branch.children, closed, filter)]
        : [branch],
    );
}

export function groupedByTask<T extends { task_id: string }>(items: T[]): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    if (!groups.has(item.task_id)) groups.set(item.task_id, []);
    groups.get(item.task_id)?.push(item);
  }
  return groups;
}
