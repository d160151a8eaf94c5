import { Play } from "lucide-react";
import { useState } from "react";
import { useLocation } from "wouter";
import { send } from "../api/client";
import { useGet, useRole } from "../api/queries";
import type { AirflowRun, DagSummary } from "../api/types";
import { Loaded } from "../components/Basics";
import { Checkbox, type Closable, Field, type Form, FormDialog, Opener } from "../components/Dialog";
import { setPaused } from "../dag/Summary";
import { jsonFault, membersOf, withRaw } from "../lib/json";
import { confOf, type Entries, paramsIn } from "../lib/params";
import { useZone } from "../lib/preferences";
import { instantOf } from "../lib/time";
import { dagUrl, path } from "../lib/urls";
import { ParamFields } from "./ParamFields";

/** The members of a conf that was typed as JSON. */
export function typedConf(text: string): Entries {
  if (!text.trim()) return new Map();
  const fault = jsonFault(text) ?? (text.trim().startsWith("{") ? undefined : "it doesn't start with {");
  if (fault) throw new Error(`The conf must be a JSON object: ${fault}`);
  return membersOf(text);
}

function TriggerDialog({ dag, onClose }: Closable & { dag: DagSummary }) {
  const [, navigate] = useLocation();
  const [zone] = useZone();
  const [entries, setEntries] = useState<Entries>(new Map());
  const params = useGet(
    path`dags/${dag.dag_id}/details`,
    { on: ["dag", "file"], dagId: dag.dag_id },
    { read: paramsIn },
  );

  async function submit(form: Form) {
    const conf = confOf(params.data ?? [], entries, typedConf(form.text("conf")));
    const date = form.text("logical_date");
    // As in Airflow's form, the logical date is now unless another is given, so that {{ ds }} has a value.
    const logical_date = form.has("undated") ? null : date ? instantOf(date, zone) : new Date().toISOString();
    const body = withRaw({ logical_date, dag_run_id: form.text("run_id").trim() || null }, { conf });
    const run = await send<AirflowRun>("POST", path`dags/${dag.dag_id}/dagRuns`, body);
    if (form.has("unpause")) await setPaused(dag.dag_id, false);
    navigate(dagUrl({ dag_id: dag.dag_id, run_id: run.dag_run_id }));
  }

  return (
    <FormDialog
      title={`Trigger ${dag.display_name}`}
      lead="Starts one run now."
      verb="Trigger"
      disabled={!params.data}
      submit={submit}
      onClose={onClose}
    >
      <Loaded query={params}>{(list) => <ParamFields params={list} entries={entries} onChange={setEntries} />}</Loaded>
      <details>
        <summary>Logical date, run id and more conf</summary>
        <div className="stack">
          <Field label={`Logical date (${zone})`} hint="Now, if left empty.">
            <input name="logical_date" type="datetime-local" step={1} />
          </Field>
          <Checkbox name="undated" label="Give the run no logical date" />
          <Field label="Run id">
            <input name="run_id" placeholder="Made for you, if left empty" />
          </Field>
          <Field label="More conf" hint="A JSON object. Its members override the fields above.">
            <textarea name="conf" className="mono" rows={3} spellCheck={false} placeholder="{}" />
          </Field>
        </div>
      </details>
      {dag.is_paused && (
        <Checkbox name="unpause" defaultChecked label="Unpause the DAG. Its scheduled runs start too" />
      )}
    </FormDialog>
  );
}

export function TriggerButton({ dag, tone }: { dag: DagSummary; tone: "primary" | "icon" }) {
  return (
    <Opener
      label={tone === "icon" ? `Trigger ${dag.dag_id}` : "Trigger"}
      icon={Play}
      tone={tone}
      hidden={!useRole("User") || dag.is_stale}
    >
      {(onClose) => <TriggerDialog dag={dag} onClose={onClose} />}
    </Opener>
  );
}
