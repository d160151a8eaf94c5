import { Gauge } from "lucide-react";
import { send } from "../api/client";
import { useRole } from "../api/queries";
import type { Pool } from "../api/types";
import { Checkbox, Field, type Form, FormDialog } from "../components/Dialog";
import { type Editing, type EditorProps, ListPage } from "../components/ListPage";
import { path } from "../lib/urls";

const isDefault = (pool?: Pool) => pool?.name === "default_pool";

function Editor({ item, onClose }: EditorProps<Pool>) {
  function submit(form: Form) {
    const body = { slots: Number(form.text("slots")), include_deferred: form.has("include_deferred") };
    const description = form.line("description", item?.description) ?? "";
    if (!item) return send("POST", "pools", { name: form.text("name").trim(), description, ...body });
    if (isDefault(item))
      return send("PATCH", "pools/default_pool?update_mask=slots&update_mask=include_deferred", body);
    return send("PATCH", path`pools/${item.name}`, { pool: item.name, description, ...body });
  }
  return (
    <FormDialog title={item ? `Edit ${item.name}` : "Add a pool"} verb="Save" submit={submit} onClose={onClose}>
      {!item && (
        <Field label="Name">
          <input name="name" required className="mono" />
        </Field>
      )}
      <Field label="Slots" hint="-1 is no limit.">
        <input name="slots" type="number" min={-1} required defaultValue={item?.slots ?? 1} />
      </Field>
      {!isDefault(item) && (
        <Field label="Description">
          <input name="description" defaultValue={item?.description ?? ""} />
        </Field>
      )}
      <Checkbox
        name="include_deferred"
        label="Deferred tasks keep their slots"
        defaultChecked={item?.include_deferred}
      />
    </FormDialog>
  );
}

function Usage({ pool: { slots, occupied_slots: used } }: { pool: Pool }) {
  return (
    <div className="row usage">
      <div className="meter">
        {used > 0 && <span data-state="running" style={{ width: `${slots > 0 ? (used / slots) * 100 : 2}%` }} />}
      </div>
      <span className="number nowrap">
        {used} of {slots < 0 ? "∞" : slots}
      </span>
    </div>
  );
}

const editing: Editing<Pool> = { noun: "pool", Editor, warning: "Tasks that name it won't start.", isFixed: isDefault };

export const Pools = () => (
  <ListPage<"pools", Pool>
    title="Pools"
    lead="Limits on how many tasks use something at once."
    route="pools"
    order="name"
    member="pools"
    searchBy="pool_name_pattern"
    on={["pool", "run"]}
    keyOf={({ name }) => name}
    columns={[
      { title: "Name", cell: ({ name }) => <strong className="mono">{name}</strong> },
      { title: "Slots in use", cell: (pool) => <Usage pool={pool} /> },
      { title: "Slots waited for", cell: ({ scheduled_slots }) => scheduled_slots },
      { title: "Description", cell: ({ description }) => <span className="muted">{description}</span> },
    ]}
    icon={Gauge}
    empty="A task joins a pool with its pool argument."
    editing={useRole("Op") ? editing : undefined}
  />
);
