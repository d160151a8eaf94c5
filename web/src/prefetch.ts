import { dagQuery, queries, sessionQuery, structureQuery } from "./api/queries";
import { gridQuery } from "./dag/Grid";
import { basePath, readQuery } from "./lib/urls";

/** Asks for what the first view needs before anything is drawn. That view shows any failure. */
export function prefetch() {
  const requests: Promise<unknown>[] = [queries.query(sessionQuery)];
  const dagId = /^\/dags\/([\w.-]+)(\/grid)?$/.exec(location.pathname.slice(basePath.length))?.[1];
  if (dagId) {
    requests.push(
      queries.query(gridQuery(dagId, readQuery(location.search))),
      queries.query(structureQuery(dagId)),
      queries.query(dagQuery(dagId)),
    );
  }
  void Promise.allSettled(requests);
}
