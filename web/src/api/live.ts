import type { Query } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { apiUrl } from "./client";
import { type Freshness, queries } from "./queries";

interface Message {
  reset: boolean;
  changes: { kind: string; dag_id: string }[];
}

function affects({ reset, changes }: Message, query: Query): boolean {
  const meta = query.meta as Freshness | undefined;
  if (!meta) return false;
  const concerns = (dagId: string) => !meta.dagId || !dagId || dagId === meta.dagId;
  return reset || changes.some(({ kind, dag_id }) => meta.on.includes(kind) && concerns(dag_id));
}

/** Fetches again whatever the service says has changed. Returns false while the service can't be heard. */
export function useLiveUpdates(): boolean {
  const [live, setLive] = useState(true);

  useEffect(() => {
    const outdated = new Set<Query>();
    let source: EventSource | undefined;
    let reconnecting: number | undefined;

    // A request that is under way may have missed the change, so it is repeated once it has ended.
    function refresh() {
      for (const query of outdated) {
        if (query.state.fetchStatus !== "idle") continue;
        outdated.delete(query);
        void queries.invalidateQueries({ queryKey: query.queryKey, exact: true });
      }
    }

    // A browser allows a host six connections, so a hidden tab gives its own up.
    function connect() {
      source?.close();
      clearTimeout(reconnecting);
      if (document.hidden) return;
      source = new EventSource(apiUrl("etesian/events"));
      source.onmessage = ({ data }: MessageEvent<string>) => {
        setLive(true);
        const message = JSON.parse(data) as Message;
        for (const query of queries.getQueryCache().getAll()) if (affects(message, query)) outdated.add(query);
      };
      source.onerror = () => {
        setLive(false);
        source?.close();
        void queries.invalidateQueries({ queryKey: ["session"] });
        reconnecting = window.setTimeout(connect, 2000);
      };
    }

    connect();
    const refreshing = setInterval(refresh, 400);
    document.addEventListener("visibilitychange", connect);
    return () => {
      document.removeEventListener("visibilitychange", connect);
      clearInterval(refreshing);
      clearTimeout(reconnecting);
      source?.close();
    };
  }, []);

  return live;
}
