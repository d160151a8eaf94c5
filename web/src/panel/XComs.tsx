import { ArrowLeftRight } from "lucide-react";
import { ofRuns, taskRoute, useGet } from "../api/queries";
import type { Listing, XComEntry } from "../api/types";
import { Empty, Loaded } from "../components/Basics";
import { membersOf } from "../lib/json";
import { type TaskPlace, withQuery } from "../lib/urls";
import { NamedValue } from "./Parts";

const valueIn = (reply: string) => membersOf(reply).get("value") ?? "null";

function XCom({ route, name, dagId }: { route: string; name: string; dagId: string }) {
  const value = useGet(route, ofRuns(dagId), { read: valueIn });
  // An operator's extra links are stored as XComs.
  const isLink = (json: string) => name.startsWith("_link_") && /^"https?:/.test(json);
  return (
    <Loaded query={value}>
      {(json) =>
        isLink(json) ? (
          <a href={JSON.parse(json) as string} target="_blank" rel="noreferrer">
            {name.replace("_link_", "")}
          </a>
        ) : (
          <NamedValue name={name} json={json} />
        )
      }
    </Loaded>
  );
}

export function XComs({ place: { dag_id, run_id, task_id, map_index } }: { place: TaskPlace }) {
  const route = `${taskRoute(dag_id, run_id, task_id)}/xcomEntries`;
  const list = useGet<Listing<"xcom_entries", XComEntry>>(withQuery(route, { map_index, limit: 100 }), ofRuns(dag_id));
  return (
    <Loaded query={list}>
      {({ xcom_entries: entries, total_entries: total }) => (
        <>
          {total === 0 && (
            <Empty icon={ArrowLeftRight} title="No XComs">
              <p>What this task returns or pushes is shown here.</p>
            </Empty>
          )}
          {entries.map(({ key }) => (
            <XCom
              key={key}
              name={key}
              dagId={dag_id}
              route={withQuery(`${route}/${encodeURIComponent(key)}`, { map_index })}
            />
          ))}
          {total > entries.length && (
            <p className="muted">
              These are the first {entries.length} of {total}.
            </p>
          )}
        </>
      )}
    </Loaded>
  );
}
