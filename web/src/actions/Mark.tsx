import { Flag } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { instanceRoute, runRoute, useRole } from "../api/queries";
import { type Closable, Field, type Form, FormDialog, Opener } from "../components/Dialog";
import { StateBadge } from "../components/State";
import type { State } from "../lib/states";
import { instanceName } from "../lib/text";
import type { RunPlace } from "../lib/urls";
import { reach, useFlags } from "./Clear";

function MarkDialog({ place, onClose }: Closable & { place: RunPlace }) {
  const { dag_id, run_id, task_id } = place;
  const mapIndex = place.map_index ?? -1;
  const [state, setState] = useState<State>("success");
  const [flags, boxes] = useFlags(reach);
  const states: State[] = task_id ? ["success", "failed", "skipped"] : ["success", "failed"];

  function submit(form: Form) {
    const note = form.text("note") || undefined;
    if (!task_id) return send("PATCH", runRoute(dag_id, run_id), { state, note });
    return send("PATCH", instanceRoute(dag_id, run_id, task_id, mapIndex), { new_state: state, note, ...flags });
  }

  const ofRun =
    state === "success"
      ? "Running tasks succeed, and those that haven't started are skipped. In a dialect 2 DAG, every task succeeds."
      : "Running tasks fail, and those that haven't started are skipped.";
  return (
    <FormDialog
      title={task_id ? `Mark ${instanceName(task_id, mapIndex)}` : "Mark the run"}
      lead={
        task_id ? "Sets its state without running it. Failed tasks below it are cleared, so they may run again." : ofRun
      }
      verb={`Mark as ${state}`}
      submit={submit}
      onClose={onClose}
    >
      <div className="row wrap apart" role="radiogroup" aria-label="State">
        {states.map((choice) => (
          <label key={choice} className="checkbox">
            <input type="radio" name="state" checked={state === choice} onChange={() => setState(choice)} />
            <StateBadge state={choice} />
          </label>
        ))}
      </div>
      {task_id && (
        <div className="stack tight">
          <h3>Also mark</h3>
          {boxes}
        </div>
      )}
      <Field label="Note">
        <input name="note" maxLength={1000} placeholder="Why, for whoever looks next" />
      </Field>
    </FormDialog>
  );
}

export const MarkButton = ({ place }: { place: RunPlace }) => (
  <Opener label="Mark" icon={Flag} hidden={!useRole("User")}>
    {(onClose) => <MarkDialog place={place} onClose={onClose} />}
  </Opener>
);
