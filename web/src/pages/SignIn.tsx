import { send } from "../api/client";
import { setSession, useAction } from "../api/queries";
import type { Session } from "../api/types";
import { Alert, Button } from "../components/Basics";
import { Field, Form } from "../components/Dialog";
import { useTitle } from "../lib/preferences";

export function SignIn() {
  useTitle("Sign in");
  const signIn = useAction(
    async (form: Form) => setSession(await send<Session>("POST", "etesian/session", Object.fromEntries(form))),
    { showsError: true },
  );
  return (
    <main className="sign-in">
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          signIn.mutate(new Form(event.currentTarget));
        }}
      >
        <img src="static/icon.svg" alt="" />
        <h1>Sign in to etesian</h1>
        <Field label="Username">
          <input name="username" autoComplete="username" autoCapitalize="none" required autoFocus />
        </Field>
        <Field label="Password">
          <input name="password" type="password" autoComplete="current-password" required />
        </Field>
        {signIn.error && <Alert>{signIn.error.message}</Alert>}
        <Button type="submit" tone="primary" disabled={signIn.isPending}>
          Sign in
        </Button>
      </form>
      <p className="muted">
        First time here? The user is <code>admin</code>. When the service starts, it names the file that holds the
        password.
      </p>
    </main>
  );
}
