import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  queryOptions,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { announce } from "../components/Toasts";
import { path, withQuery } from "../lib/urls";
import { ApiError, exchange, send, setCsrfToken } from "./client";
import {
  type Approval,
  type Callback,
  type Dag,
  type Finding,
  type ImportError,
  type Listing,
  type Role,
  roles,
  type RunDetail,
  type Session,
  type Structure,
} from "./types";

const hasStatus = (error: Error, status: number) => error instanceof ApiError && error.status === status;

function onError(error: Error) {
  if (hasStatus(error, 401)) setSession(null);
}

export const queries = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    // The event stream says when to fetch again. A laptop with no network still reaches a service on localhost.
    queries: { retry: false, networkMode: "always", staleTime: 1000 },
    mutations: { networkMode: "always" },
  },
});

/** Signing out forgets everything that was fetched. */
export function setSession(session: Session | null) {
  setCsrfToken(session?.csrf_token ?? "");
  queries.setQueryData(["session"], session);
  if (!session) queries.removeQueries({ queryKey: ["api"] });
}

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  refetchInterval: (query) => query.state.status === "error" && 2000,
  queryFn: async () => {
    const session = await send<Session>("GET", "etesian/session").catch((error: unknown) => {
      if (hasStatus(error as Error, 401)) return null;
      throw error;
    });
    setCsrfToken(session?.csrf_token ?? "");
    return session;
  },
});

export const useSession = () => useQuery(sessionQuery);

/** Whether to offer what takes this role. The service decides whether to allow it. */
export function useRole(role: Role): boolean {
  return roles.indexOf(useSession().data?.role ?? "Viewer") >= roles.indexOf(role);
}

/** What a reply depends on: the event stream's kinds of change, and for "run" and "dag" perhaps one DAG's alone. */
export interface Freshness extends Record<string, unknown> {
  on: string[];
  dagId?: string;
}

interface Options<T> {
  enabled?: boolean;
  /** Goes on showing the last reply while the next one loads. */
  smooth?: boolean;
  /** Milliseconds between fetches, for what no event tells of. */
  every?: number;
  /** Reads the reply's text, where numbers must stay exact. */
  read?: (text: string) => T;
}

export function getQuery<T>(route: string, meta: Freshness, { enabled, smooth, every, read }: Options<T> = {}) {
  return queryOptions({
    queryKey: ["api", route, read !== undefined],
    queryFn: async () => (read ? read(await exchange("GET", route)) : send<T>("GET", route)),
    meta,
    enabled,
    refetchInterval: every,
    placeholderData: smooth ? keepPreviousData : undefined,
  });
}

export const useGet = <T>(...request: Parameters<typeof getQuery<T>>) => useQuery(getQuery<T>(...request));

/** What a POST would do. It is asked afresh each time that it is shown. */
export function usePreview<T>(route: string, body: object | string, enabled = true) {
  return useQuery({
    queryKey: ["api", route, body],
    queryFn: () => send<T>("POST", route, body),
    meta: { on: ["run"] },
    gcTime: 0,
    enabled,
  });
}

/** A change. Whatever is shown is fetched again after it. */
export function useAction<Input = void>(
  act: (input: Input) => Promise<unknown>,
  { onSuccess, showsError }: { onSuccess?: () => void; showsError?: boolean } = {},
) {
  return useMutation({
    mutationFn: async (input: Input) => act(input),
    onSuccess: () => {
      onSuccess?.();
      void queries.invalidateQueries({ queryKey: ["api"] });
    },
    onError: (error) => {
      if (!showsError) announce(error.message, true);
    },
  });
}

export const ofRuns = (dagId: string): Freshness => ({ on: ["run", "dag"], dagId });
export const runRoute = (dagId: string, runId: string) => path`dags/${dagId}/dagRuns/${runId}`;
export const taskRoute = (dagId: string, runId: string, taskId: string) =>
  runRoute(dagId, runId) + path`/taskInstances/${taskId}`;
export const instanceRoute = (dagId: string, runId: string, taskId: string, mapIndex: number) =>
  taskRoute(dagId, runId, taskId) + (mapIndex < 0 ? "" : `/${mapIndex}`);

export const dagQuery = (dagId: string) =>
  getQuery<Dag>(path`etesian/dags/${dagId}`, { on: ["run", "dag", "file"], dagId });

export const structureQuery = (dagId: string) =>
  getQuery<Structure>(path`etesian/dags/${dagId}/graph`, { on: ["dag", "file"], dagId });

export const useRunDetail = (dagId: string, runId: string | undefined) =>
  useGet<RunDetail>(`etesian/${runRoute(dagId, runId ?? "")}/timeline`, ofRuns(dagId), {
    enabled: runId !== undefined,
  });

export const useFindings = (dagId?: string) =>
  useGet<Listing<"findings", Finding>>(withQuery("etesian/findings", { dag_id: dagId }), {
    on: ["dag", "file", "pool"],
  });

export const useImportErrors = () =>
  useGet<Listing<"import_errors", ImportError>>("importErrors?limit=100", { on: ["file"] });

export const useCallbacks = (filter: { dag_id?: string; run_id?: string; task_id?: string; state?: string }) =>
  useGet<Listing<"callbacks", Callback>>(withQuery("etesian/callbacks", { ...filter, limit: 100 }), {
    on: ["run"],
    dagId: filter.dag_id,
  });

export const useApprovals = (filter: Record<string, string | number | boolean>, dagId = "~", runId = "~") =>
  useGet<Listing<"hitl_details", Approval>>(withQuery(`${runRoute(dagId, runId)}/hitlDetails`, filter), {
    on: ["run"],
  });

export const awaitingAnswer = { response_received: false, state: "deferred" };
