import { RotateCw, ScrollText } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { send } from "../api/client";
import { useAction, useRole } from "../api/queries";
import type { Callback } from "../api/types";
import { Alert, Button, IconButton } from "../components/Basics";
import { StateMark } from "../components/State";
import { Time } from "../components/Time";
import { instanceName } from "../lib/text";
import { dagUrl, path } from "../lib/urls";
import { Log } from "./Log";

const subjectOf = ({ task_id, map_index }: Callback) =>
  task_id === null ? "the run" : instanceName(task_id, map_index);

export function FailedCallbacks({ callbacks }: { callbacks: Callback[] }) {
  const [first, ...others] = callbacks.filter(({ state }) => state === "failed");
  if (!first) return null;
  return (
    <Alert>
      The {first.event} callback <strong>{first.name}</strong> of {subjectOf(first)} failed
      {others.length > 0 && `, and so did ${others.length} more`}: {first.error}
    </Alert>
  );
}

function Item({ callback, withDag }: { callback: Callback; withDag?: boolean }) {
  const [showsLog, setShowsLog] = useState(false);
  const route = path`etesian/callbacks/${callback.id}`;
  const retry = useAction(() => send("POST", `${route}/retry`));
  const mayRetry = useRole("User") && callback.state === "failed";
  return (
    <li className="stack tight">
      <div className="row">
        <StateMark state={callback.state === "pending" ? "queued" : callback.state} />
        <div className="spacer">
          <strong>{callback.name}</strong>
          <div className="sub">
            on {callback.event} of{" "}
            <Link href={dagUrl(callback, "grid", { tab: callback.task_id && "callbacks" })}>{subjectOf(callback)}</Link>
            {withDag && ` in ${callback.dag_id}`} · <Time at={callback.created_at} />
          </div>
        </div>
        {mayRetry && (
          <Button icon={RotateCw} disabled={retry.isPending} onClick={() => retry.mutate()}>
            Call again
          </Button>
        )}
        <IconButton icon={ScrollText} label="Its log" aria-pressed={showsLog} onClick={() => setShowsLog(!showsLog)} />
      </div>
      {callback.error && <p className="fault mono">{callback.error}</p>}
      {showsLog && (
        <div className="card inset-log">
          <Log route={`${route}/log`} revision={callback.state} />
        </div>
      )}
    </li>
  );
}

export const CallbackList = ({ callbacks, withDag }: { callbacks: Callback[]; withDag?: boolean }) => (
  <ul className="card list">
    {callbacks.map((callback) => (
      <Item key={callback.id} callback={callback} withDag={withDag} />
    ))}
  </ul>
);
