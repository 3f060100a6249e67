import { type ReactNode, useState } from "react";
import { openRun } from "./address.ts";
import { api, type Goal } from "./api.ts";
import { Form, Problem } from "./parts.tsx";
import { useAction } from "./use_action.ts";

/** `projects` are suggestions: any name can be typed. */
export function GoalBox({ projects }: { projects: string[] }): ReactNode {
  const [goal, setGoal] = useState("");
  const [project, setProject] = useState("");
  const [folder, setFolder] = useState("");
  const [mode, setMode] = useState<Goal["mode"]>("auto");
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
        <label>
          Project
          <input
            list="projects"
            placeholder="any"
            value={project}
            onChange={({ target }) => setProject(target.value)}
          />
        </label>
        <label>
          Mode
          <select value={mode} onChange={({ target }) => setMode(target.value as Goal["mode"])}>
            <option>auto</option>
            <option>direct</option>
            <option>deep</option>
          </select>
        </label>
      </div>
      <label>
        Folder
        <input
          placeholder={project.trim() ? "the project's" : "a new, empty one"}
          spellCheck={false}
          value={folder}
          onChange={({ target }) => setFolder(target.value)}
        />
      </label>
      <datalist id="projects">{projects.map((name) => <option key={name} value={name} />)}</datalist>
      <Problem text={error} />
      <button type="submit" className="primary" disabled={busy}>Make a plan</button>
    </Form>
  );
}
