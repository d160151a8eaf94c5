import { History } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { send } from "../api/client";
import { usePreview, useRole } from "../api/queries";
import type { BackfillPreview, Dag } from "../api/types";
import { Alert, Loaded } from "../components/Basics";
import { Checkbox, type Closable, Field, type Form, FormDialog, Opener } from "../components/Dialog";
import { Time } from "../components/Time";
import { objectOf, withRaw } from "../lib/json";
import { useZone } from "../lib/preferences";
import { counted } from "../lib/text";
import { instantOf, wallClock } from "../lib/time";
import { dagUrl } from "../lib/urls";
import { Preview } from "./Clear";
import { typedConf } from "./Trigger";

function BackfillDialog({ dag, onClose }: Closable & { dag: Dag }) {
  const [, navigate] = useLocation();
  const [zone] = useZone();
  // Filled in, since such a field has no value until its time is typed too.
  const dayAgo = (days: number) => wallClock(Date.now() - days * 86_400_000, zone).slice(0, 10);
  const [from, setFrom] = useState(`${dayAgo(7)}T00:00`);
  const [to, setTo] = useState(`${dayAgo(1)}T23:59`);
  const [reprocess, setReprocess] = useState("none");
  // While a year is being typed, it passes through 0002 and 0020.
  const hasRange = [from, to].every((date) => /^(19|2\d)\d\d-/.test(date));
  const range = hasRange && {
    dag_id: dag.dag_id,
    from_date: instantOf(from, zone),
    to_date: instantOf(to, zone),
    reprocess_behavior: reprocess,
  };
  const preview = usePreview<BackfillPreview>("backfills/dry_run", { ...range }, hasRange);

  async function submit(form: Form) {
    const options = { max_active_runs: Number(form.text("at_once")), run_backwards: form.has("backwards") };
    await send(
      "POST",
      "backfills",
      withRaw({ ...range, ...options }, { dag_run_conf: objectOf(typedConf(form.text("conf"))) }),
    );
    navigate(dagUrl(dag, "backfills"));
  }

  return (
    <FormDialog
      title={`Backfill ${dag.display_name}`}
      lead="Makes a run for each logical date in a range, both ends included."
      verb="Start the backfill"
      disabled={!preview.data?.total_entries}
      submit={submit}
      onClose={onClose}
    >
      <div className="pair">
        <Field label={`From (${zone})`}>
          <input type="datetime-local" required value={from} onChange={({ target }) => setFrom(target.value)} />
        </Field>
        <Field label={`To (${zone})`}>
          <input type="datetime-local" required value={to} onChange={({ target }) => setTo(target.value)} />
        </Field>
        <Field label="Dates that have a run">
          <select value={reprocess} onChange={({ target }) => setReprocess(target.value)}>
            <option value="none">Leave them</option>
            <option value="failed">Rerun the failed ones</option>
            <option value="completed">Rerun all that have ended</option>
          </select>
        </Field>
        <Field label="Runs at once">
          <input
            name="at_once"
            type="number"
            min={1}
            required
            defaultValue={Math.min(10, Math.max(dag.max_active_runs, 1))}
          />
        </Field>
      </div>
      <Checkbox name="backwards" label="Latest date first" />
      <details>
        <summary>Conf</summary>
        <textarea name="conf" aria-label="Conf" className="mono" rows={3} spellCheck={false} placeholder="{}" />
      </details>
      {dag.is_paused && <Alert tone="warn">The DAG is paused, so the runs wait until it is unpaused.</Alert>}
      {hasRange && (
        <Loaded query={preview}>
          {({ backfills, total_entries }) => (
            <Preview title={`${counted(total_entries, "run")} will be made`} items={backfills}>
              {({ logical_date }) => <Time at={logical_date} />}
            </Preview>
          )}
        </Loaded>
      )}
    </FormDialog>
  );
}

export function BackfillButton({ dag }: { dag: Dag }) {
  return (
    <Opener label="Backfill" icon={History} hidden={!useRole("User") || !dag.can_backfill || dag.is_stale}>
      {(onClose) => <BackfillDialog dag={dag} onClose={onClose} />}
    </Opener>
  );
}
