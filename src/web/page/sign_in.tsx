import { type ReactNode, useState } from "react";
import { api, type Viewer } from "./api.ts";
import { Form, Problem, TextField } from "./parts.tsx";
import { useAction } from "./use_action.ts";

export function SignIn(props: { error?: string; onSignedIn(viewer: Viewer): void }): ReactNode {
  const [token, setToken] = useState("");
  const { busy, error, perform } = useAction();
  return (
    <main className="sign-in">
      <Form label="Sign in" onSubmit={() => perform(async () => props.onSignedIn(await api.signIn(token.trim())))}>
        <h1>agentcore</h1>
        <p className="quiet">
          Make a token with <code>agentcore users token</code> and paste it here.
        </p>
        <TextField
          label="Token"
          type="password"
          autoComplete="off"
          autoFocus
          required
          value={token}
          onText={setToken}
        />
        <Problem text={error ?? props.error} />
        <button type="submit" className="primary" disabled={busy}>Sign in</button>
      </Form>
    </main>
  );
}
