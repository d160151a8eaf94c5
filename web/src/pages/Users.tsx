import { Users as UsersIcon } from "lucide-react";
import { useState } from "react";
import { send } from "../api/client";
import { queries, useSession } from "../api/queries";
import { type Role, roles, type User } from "../api/types";
import { type Closable, Field, type Form, FormDialog } from "../components/Dialog";
import { type EditorProps, ListPage } from "../components/ListPage";
import { Time } from "../components/Time";
import { announce } from "../components/Toasts";
import { path } from "../lib/urls";

const rights: Record<Role, string> = {
  Viewer: "Sees DAGs, runs and logs",
  User: "As a Viewer, and triggers, clears, marks, pauses and approves",
  Op: "As a User, and manages Variables, Connections and pools",
  Admin: "Everything, with users and the audit log",
};

function Editor({ item, onClose }: EditorProps<User>) {
  const [role, setRole] = useState(item?.role ?? "Viewer");
  function submit(form: Form) {
    const body = { role, password: form.text("password") || undefined };
    if (item) return send("PATCH", path`etesian/users/${item.username}`, body);
    return send("POST", "etesian/users", { username: form.text("username").trim(), ...body });
  }
  return (
    <FormDialog title={item ? `Edit ${item.username}` : "Add a user"} verb="Save" submit={submit} onClose={onClose}>
      {!item && (
        <Field label="Username">
          <input name="username" required autoComplete="off" />
        </Field>
      )}
      <Field label="Password" hint={item && "Leave it empty to keep the present one."}>
        <input name="password" type="password" autoComplete="new-password" required={!item} />
      </Field>
      <Field label="Role" hint={rights[role]}>
        <select value={role} onChange={({ target }) => setRole(target.value as Role)}>
          {roles.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </Field>
    </FormDialog>
  );
}

export function OwnPasswordDialog({ onClose }: Closable) {
  async function submit(form: Form) {
    await send("POST", "etesian/session/password", Object.fromEntries(form));
    announce("Your password is changed");
    await queries.invalidateQueries({ queryKey: ["session"] });
  }
  return (
    <FormDialog title="Change your password" verb="Change" submit={submit} onClose={onClose}>
      <Field label="Present password">
        <input name="old_password" type="password" autoComplete="current-password" required />
      </Field>
      <Field label="New password">
        <input name="new_password" type="password" autoComplete="new-password" required />
      </Field>
    </FormDialog>
  );
}

export function Users() {
  const self = useSession().data?.username;
  return (
    <ListPage<"users", User>
      title="Users"
      lead="Who can sign in, and what each may do."
      route="etesian/users"
      member="users"
      on={["user"]}
      keyOf={({ username }) => username}
      columns={[
        { title: "Username", cell: ({ username }) => <strong>{username}</strong> },
        { title: "Role", cell: ({ role }) => <span className="chip">{role}</span> },
        { title: "Rights", cell: ({ role }) => <span className="muted">{rights[role]}</span> },
        { title: "Added", kind: "fit", cell: ({ created_at }) => <Time at={created_at} /> },
      ]}
      icon={UsersIcon}
      empty="Add a user for each person and each program."
      editing={{
        noun: "user",
        Editor,
        warning: "They are signed out at once, and their tokens stop working.",
        isFixed: ({ username }) => username === self,
      }}
    />
  );
}
