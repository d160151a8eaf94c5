import { Braces } from "lucide-react";
import { send } from "../api/client";
import type { Variable } from "../api/types";
import { Field, type Form, FormDialog } from "../components/Dialog";
import { type EditorProps, ListPage } from "../components/ListPage";
import { path } from "../lib/urls";

function Editor({ item, onClose }: EditorProps<Variable>) {
  function submit(form: Form) {
    const body = {
      key: item?.key ?? form.text("key").trim(),
      value: form.edited("value", item?.value),
      description: form.line("description", item?.description),
    };
    return item ? send("PATCH", path`variables/${item.key}`, body) : send("POST", "variables", body);
  }
  return (
    <FormDialog title={item ? `Edit ${item.key}` : "Add a Variable"} verb="Save" submit={submit} onClose={onClose}>
      {!item && (
        <Field label="Key">
          <input name="key" required className="mono" />
        </Field>
      )}
      <Field
        label="Value"
        hint={item?.value.includes("***") && "*** stands for a secret. Leave it as it is to keep what is stored."}
      >
        <textarea name="value" className="mono" rows={6} spellCheck={false} defaultValue={item?.value} />
      </Field>
      <Field label="Description">
        <input name="description" defaultValue={item?.description ?? ""} />
      </Field>
    </FormDialog>
  );
}

export const Variables = () => (
  <ListPage<"variables", Variable>
    title="Variables"
    lead="Values that DAGs read. Secrets are hidden here and in logs."
    route="variables"
    order="key"
    member="variables"
    searchBy="variable_key_pattern"
    on={["variable"]}
    keyOf={({ key }) => key}
    columns={[
      { title: "Key", cell: ({ key }) => <strong className="mono">{key}</strong> },
      { title: "Value", kind: "wide", cell: ({ value }) => <div className="mono clip">{value.slice(0, 300)}</div> },
      { title: "Description", cell: ({ description }) => <span className="muted">{description}</span> },
    ]}
    icon={Braces}
    empty={
      <>
        A DAG reads a Variable with <code>Variable.get("key")</code> or <code>{"{{ var.value.key }}"}</code>.
      </>
    }
    editing={{ noun: "Variable", Editor, warning: "A task that reads it with no default will fail." }}
  />
);
