import type { ReactNode } from "react";
import { openRun } from "./address.ts";
import { api, type Goal } from "./api.ts";
import { Form, Problem, TextField } from "./parts.tsx";
import { useAction } from "./use_action.ts";
import { useDraft } from "./use_draft.ts";

/** `projects` are suggestions: any name can be typed. */
export function GoalBox({ projects }: { projects: string[] }): ReactNode {
  const [goal, setGoal] = useDraft("goal", "");
  const [project, setProject] = useDraft("project", "");
  const [folder, setFolder] = useDraft("folder", "");
  const [mode, setMode] = useDraft<Goal["mode"]>("mode", "auto");
  const { busy, error, perform } = useAction();

  async function submit(): Promise<void> {
    const run = await api.submit({
      goal,
      project: project.trim() || undefined,
      workspace: folder.trim() || undefined,
      mode,
    });
    setGoal("");
    openRun(run.id);
  }

  return (
    <Form label="New run" onSubmit={() => perform(submit)}>
      <textarea
        aria-label="Goal"
        placeholder="What should be done?"
        rows={3}
        required
        readOnly={busy}
        value={goal}
        onChange={(event) => setGoal(event.target.value)}
      />
      <div className="columns">
        <TextField label="Project" list="projects" placeholder="any" value={project} onText={setProject} />
        <label>
          Mode
          <select value={mode} onChange={({ target }) => setMode(target.value as Goal["mode"])}>
            <option>auto</option>
            <option>direct</option>
            <option>deep</option>
          </select>
        </label>
      </div>
      <TextField
        label="Folder"
        placeholder={project.trim() ? "the project's" : "a new, empty one"}
        spellCheck={false}
        value={folder}
        onText={setFolder}
      />
      <datalist id="projects">{projects.map((name) => <option key={name} value={name} />)}</datalist>
      <Problem text={error} />
      <button type="submit" className="primary" disabled={busy}>Make a plan</button>
    </Form>
  );
}
