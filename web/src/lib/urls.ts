import { useLocation } from "wouter";
import { useSearch } from "wouter/use-browser-location";

/** Where the service is mounted, such as "/airflow", or "". The service puts it in the page's base element. */
export const basePath = new URL(document.baseURI).pathname.replace(/\/$/, "");

export type Parameters = Record<string, string | number | boolean | null | undefined>;

/** A tag for paths: each value stays one segment. */
export const path = (parts: TemplateStringsArray, ...values: (string | number)[]) =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** Null, undefined and "" remove a parameter. */
export function withQuery(url: string, parameters: Parameters, present = ""): string {
  const query = new URLSearchParams(present);
  for (const [name, value] of Object.entries(parameters)) {
    if (value === null || value === undefined || value === "") query.delete(name);
    else query.set(name, String(value));
  }
  return query.toString() ? `${url}?${query.toString()}` : url;
}

interface Place {
  dag_id: string;
  run_id?: string | null;
  task_id?: string | null;
  map_index?: number | null;
}

export const dagUrl = ({ dag_id, run_id, task_id, map_index }: Place, view = "grid", more: Parameters = {}) =>
  withQuery(path`/dags/${dag_id}/${view}`, {
    run: run_id,
    task: task_id,
    map: (map_index ?? -1) < 0 ? null : map_index,
    ...more,
  });

export function readQuery(search: string) {
  const query = new URLSearchParams(search);
  return {
    get: (name: string) => query.get(name) ?? undefined,
    integer: (name: string) => (/^\d{1,9}$/.test(query.get(name) ?? "") ? Number(query.get(name)) : undefined),
  };
}

/** The address's query, which holds whatever is chosen in a view. */
export function useUrlQuery() {
  const [location, navigate] = useLocation();
  const search = useSearch();
  const link = (changes: Parameters, to = location) => withQuery(to, changes, search);
  return {
    ...readQuery(search),
    link,
    go: (changes: Parameters) => navigate(link(changes)),
    replace: (changes: Parameters) => navigate(link(changes), { replace: true }),
  };
}

/** The changes to the query that choose a run, or a task in it. */
export const choosing = (run: string | undefined, task?: string, map = -1): Parameters => ({
  run,
  task,
  map: map < 0 ? null : map,
  try: null,
  panel: null,
  ...(task === undefined && { tab: null }),
});

export interface RunPlace extends Place {
  run_id: string;
}

export interface TaskPlace extends RunPlace {
  task_id: string;
  map_index: number;
}
