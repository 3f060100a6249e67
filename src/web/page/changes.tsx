/** A run's diff on the whole page, with a list of its files. Each can be shown and undone alone. */
import { type ReactNode, useState } from "react";
import { visible } from "../../base/terminal_text.ts";
import { count, withoutLastNewline } from "../../base/text.ts";
import { describeChanges, type Line, toneOfPatchLine, withoutMovedAway } from "../../protocol/describe_entry.ts";
import type { FileChange } from "../../protocol/events.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { linkTo } from "./address.ts";
import { api } from "./api.ts";
import { hasEnded, type RunFeed } from "./feed.ts";
import { ActionButton, Lines, Problem } from "./parts.tsx";
import { useLoaded } from "./use_loaded.ts";
import { useUndo } from "./use_undo.tsx";

const SHOWN_FILES = 500;
const SHOWN_LINES = 3000;

export function Changes({ view, feed }: { view: RunView; feed: RunFeed }): ReactNode {
  const [chosen, setChosen] = useState<string>();
  const [shownFiles, setShownFiles] = useState(SHOWN_FILES);
  const { undo, outcome } = useUndo(view.id);
  const files = withoutMovedAway(view.files);

  function row(file: FileChange): ReactNode {
    const { path, from } = file;
    const [{ tone, text }] = describeChanges([file]) as [Line];
    const isUndone = feed.isUndone(path);
    const label = isUndone ? "Bring back" : "Undo";
    return (
      <li key={path} className={isUndone ? "undone" : undefined}>
        <button type="button" className={tone} aria-pressed={path === chosen} onClick={() => setChosen(path)}>
          {text}
        </button>
        {hasEnded(view) && (
          <ActionButton
            key={label}
            className="link"
            aria-label={`${label} ${path}`}
            {...undo(from ? [from, path] : [path])}
          >
            {label}
          </ActionButton>
        )}
      </li>
    );
  }

  return (
    <div className="changes">
      <nav aria-label="Changed files">
        <a className="link" href={linkTo({ run: view.id })}>← Back to the run</a>
        {outcome}
        <ul>
          <li>
            <button type="button" aria-pressed={!chosen} onClick={() => setChosen(undefined)}>
              All: {count(files.length, "file")}
            </button>
          </li>
          {files.slice(0, shownFiles).map(row)}
        </ul>
        {files.length > shownFiles && (
          <button type="button" onClick={() => setShownFiles(shownFiles + SHOWN_FILES)}>Show more files</button>
        )}
      </nav>
      <Patch key={chosen} view={view} path={chosen} />
    </div>
  );
}

function Patch({ view, path }: { view: RunView; path?: string }): ReactNode {
  const [shown, setShown] = useState(SHOWN_LINES);
  const load = async (): Promise<string[]> => withoutLastNewline((await api.diff(view.id, path)).patch).split("\n");
  const { data: lines, error } = useLoaded(load, [view.status]);
  return (
    <section className="patch" aria-label="Diff" tabIndex={0}>
      <Problem text={error} />
      {!lines && !error && <p className="quiet">Loading…</p>}
      {lines && (
        <Lines lines={lines.slice(0, shown).map((line) => ({ tone: toneOfPatchLine(line), text: visible(line) }))} />
      )}
      {lines && lines.length > shown && (
        <button type="button" onClick={() => setShown(shown + SHOWN_LINES)}>
          Show more ({count(lines.length - shown, "line")} left)
        </button>
      )}
    </section>
  );
}
