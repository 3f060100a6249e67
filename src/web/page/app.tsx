import { type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../../protocol/errors.ts";
import { onAddressChange, takeToken, useOpenRun } from "./address.ts";
import { api, Refusal, SIGNED_OUT, type Viewer } from "./api.ts";
import { GoalBox } from "./goal_box.tsx";
import { Problem } from "./parts.tsx";
import { RunList, useRuns } from "./run_list.tsx";
import { RunPage } from "./run_page.tsx";
import { SignIn } from "./sign_in.tsx";
import { useAction } from "./use_action.ts";

export function App(): ReactNode {
  const [session, setSession] = useState<{ viewer?: Viewer; error?: string }>();
  const signOut = (): void => setSession({});

  useEffect(() => {
    async function enter(token?: string): Promise<void> {
      try {
        setSession({ viewer: await (token ? api.signIn(token) : api.viewer()) });
      } catch (error) {
        const isNewcomer = !token && error instanceof Refusal && error.status === 401;
        setSession(isNewcomer ? {} : { error: messageOf(error) });
      }
    }
    enter(takeToken());
    addEventListener(SIGNED_OUT, signOut);
    onAddressChange(() => {
      const token = takeToken();
      if (token) enter(token);
    });
  }, []);

  if (!session) return null;
  if (!session.viewer) return <SignIn error={session.error} onSignedIn={(viewer) => setSession({ viewer })} />;
  return <Dashboard key={session.viewer.id} viewer={session.viewer} onSignedOut={signOut} />;
}

function Dashboard({ viewer, onSignedOut }: { viewer: Viewer; onSignedOut(): void }): ReactNode {
  const open = useOpenRun();
  const list = useRuns();
  const { error, perform } = useAction();
  return (
    <div className="dashboard">
      <aside className="sidebar">
        <header>
          <a className="brand" href="#">agentcore</a>
          <span className="quiet" title={`Role: ${viewer.role}`}>{viewer.name ?? viewer.id}</span>
          <button type="button" className="link" onClick={() => perform(() => api.signOut().then(onSignedOut))}>
            Sign out
          </button>
        </header>
        <Problem text={error} />
        <GoalBox projects={[...new Set(list.runs.flatMap((run) => run.project ?? []))]} />
        <RunList list={list} open={open} />
      </aside>
      {open ? <RunPage key={open} id={open} onChange={list.refresh} /> : (
        <main className="empty">
          <h1>What should be done?</h1>
          <p className="quiet">Describe a goal, or open a run. You see the plan before anything runs.</p>
        </main>
      )}
    </div>
  );
}
