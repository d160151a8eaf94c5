import { Plug } from "lucide-react";
import { send } from "../api/client";
import type { Connection } from "../api/types";
import { Field, type Form, FormDialog } from "../components/Dialog";
import { type EditorProps, ListPage } from "../components/ListPage";
import { path } from "../lib/urls";

const commonTypes = "aws fs generic google_cloud_platform http mysql postgres slack smtp snowflake sqlite ssh".split(
  " ",
);

function Editor({ item, onClose }: EditorProps<Connection>) {
  function submit(form: Form) {
    const texts = (["description", "host", "schema", "login", "password"] as const).map(
      (name) => [name, form.line(name, item?.[name])] as const,
    );
    const body = {
      connection_id: item?.connection_id ?? form.text("connection_id").trim(),
      conn_type: form.text("conn_type").trim(),
      port: form.text("port") ? Number(form.text("port")) : null,
      extra: form.edited("extra", item?.extra) || (item?.extra === "" ? "" : null),
      ...Object.fromEntries(texts),
    };
    return item ? send("PATCH", path`connections/${item.connection_id}`, body) : send("POST", "connections", body);
  }
  const text = (name: "host" | "schema" | "login" | "description") => (
    <input name={name} autoComplete="off" defaultValue={item?.[name] ?? ""} />
  );
  return (
    <FormDialog
      title={item ? `Edit ${item.connection_id}` : "Add a Connection"}
      verb="Save"
      submit={submit}
      onClose={onClose}
    >
      <div className="pair">
        <Field label="Id">
          <input
            name="connection_id"
            required
            className="mono"
            disabled={Boolean(item)}
            defaultValue={item?.connection_id}
          />
        </Field>
        <Field label="Type">
          <input name="conn_type" required list="connection-types" defaultValue={item?.conn_type} />
        </Field>
        <Field label="Host">{text("host")}</Field>
        <Field label="Port">
          <input name="port" type="number" min={0} max={65535} defaultValue={item?.port ?? ""} />
        </Field>
        <Field label="Login">{text("login")}</Field>
        <Field label="Password" hint={item?.password && "Leave it as it is to keep it."}>
          <input name="password" type="password" autoComplete="new-password" defaultValue={item?.password ?? ""} />
        </Field>
        <Field label="Schema">{text("schema")}</Field>
        <Field label="Description">{text("description")}</Field>
      </div>
      <Field label="Extra" hint="A JSON object. *** stands for a secret, which is kept if you leave it so.">
        <textarea
          name="extra"
          className="mono"
          rows={4}
          spellCheck={false}
          placeholder="{}"
          defaultValue={item?.extra ?? ""}
        />
      </Field>
      <datalist id="connection-types">
        {commonTypes.map((type) => (
          <option key={type} value={type} />
        ))}
      </datalist>
    </FormDialog>
  );
}

export const Connections = () => (
  <ListPage<"connections", Connection>
    title="Connections"
    lead="How tasks reach other systems. Passwords are stored encrypted, and never shown."
    route="connections"
    order="connection_id"
    member="connections"
    searchBy="connection_id_pattern"
    on={["connection"]}
    keyOf={({ connection_id }) => connection_id}
    columns={[
      { title: "Id", cell: ({ connection_id }) => <strong className="mono">{connection_id}</strong> },
      { title: "Type", cell: ({ conn_type }) => <span className="chip">{conn_type}</span> },
      {
        title: "Host",
        cell: ({ host, port }) => <span className="mono">{[host, port].filter(Boolean).join(":")}</span>,
      },
      { title: "Login", cell: ({ login }) => login },
      { title: "Description", cell: ({ description }) => <span className="muted">{description}</span> },
    ]}
    icon={Plug}
    empty={
      <>
        Hooks and operators find a Connection by its id. Those in <code>AIRFLOW_CONN_*</code> aren't listed.
      </>
    }
    editing={{ noun: "Connection", Editor, warning: "Tasks that use it will fail." }}
  />
);
