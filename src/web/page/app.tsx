import { type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../../base/errors.ts";
import { onAddressChange, takeToken, useAddress } from "./address.ts";
import { api, ApiError, SIGNED_OUT, type Viewer } from "./api.ts";
import { GoalBox } from "./goal_box.tsx";
import { Home, useAttention } from "./home/home.tsx";
import { ActionButton, Problem } from "./parts.tsx";
import { RecentRuns } from "./run_list.tsx";
import { RunPage } from "./run_page.tsx";
import { SignIn } from "./sign_in.tsx";
import { useAction } from "./use_action.ts";
import { keepDraftsOf } from "./use_draft.ts";
import { useLoaded } from "./use_loaded.ts";

const RECENT_RUNS = 30;

export function App(): ReactNode {
  const [session, setSession] = useState<{ viewer?: Viewer; error?: string }>();
  const signOut = (): void => setSession({});

  function welcome(viewer: Viewer): void {
    keepDraftsOf(viewer.id);
    setSession({ viewer });
  }

  useEffect(() => {
    async function enter(token?: string): Promise<void> {
      try {
        welcome(await (token ? api.signIn(token) : api.viewer()));
      } catch (error) {
        const isNewcomer = !token && error instanceof ApiError && error.status === 401;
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
  if (!session.viewer) return <SignIn error={session.error} onSignedIn={welcome} />;
  return <Dashboard key={session.viewer.id} viewer={session.viewer} onSignedOut={signOut} />;
}

function Dashboard({ viewer, onSignedOut }: { viewer: Viewer; onSignedOut(): void }): ReactNode {
  const address = useAddress();
  const { run, view } = address;
  const recent = useLoaded(() => api.runs(RECENT_RUNS), [], { live: true });
  const attention = useAttention(viewer);
  const waiting = attention.data ? attention.data.waiting.length + attention.data.jobs.length : 0;
  // In a narrow window the form is folded away, so that what needs the user comes first.
  const [isWriting, setWriting] = useState(false);
  const action = useAction();

  useEffect(() => {
    setWriting(false);
    scrollTo(0, 0);
  }, [run, view]);

  async function signOut(): Promise<void> {
    await api.signOut();
    keepDraftsOf(undefined);
    onSignedOut();
  }

  return (
    <div className="dashboard">
      <aside className={isWriting ? "sidebar writing" : "sidebar"}>
        <header>
          <a className="brand" href="#">agentcore</a>
          <span className="quiet" title={`Role: ${viewer.role}`}>{viewer.name ?? viewer.id}</span>
          <ActionButton className="link" action={action} work={signOut}>Sign out</ActionButton>
        </header>
        <nav className="places" aria-label="Pages">
          <a className="link" href="#">Home</a>
          {waiting > 0 && <a className="badge" href="#">{waiting} waiting</a>}
          <a className="link" href="/docs">API docs</a>
          <button type="button" aria-expanded={isWriting} onClick={() => setWriting(!isWriting)}>New run</button>
        </nav>
        <Problem text={action.error} />
        <GoalBox projects={[...new Set(recent.data?.flatMap((run) => run.project ?? []))]} />
        {run && <RecentRuns runs={recent} open={run} />}
      </aside>
      {run
        ? <RunPage key={run} id={run} viewer={viewer} showsChanges={view === "changes"} />
        : <Home viewer={viewer} attention={attention} filter={address} />}
    </div>
  );
}
