/** Small pieces that several views share. */
import { type ComponentProps, type FormEvent, Fragment, type ReactNode, useLayoutEffect, useRef } from "react";
import { printable } from "../../base/terminal_text.ts";
import { type Line, STATUS_LOOKS, VERDICT_WORDS } from "../../protocol/describe_entry.ts";
import type { Audit, RunStatus } from "../../protocol/events.ts";
import { useSettling } from "./gestures.ts";
import { inPageWords } from "./page_words.ts";
import type { PendingAction } from "./use_action.ts";

const NEAR_END_PX = 24;
const MAX_LEAD_CHARS = 6;

export function Status({ status }: { status: keyof typeof STATUS_LOOKS }): ReactNode {
  const { mark, tone } = STATUS_LOOKS[status];
  return (
    <span className={`status ${tone} ${status}`}>
      <span aria-hidden>{mark}</span> {status}
    </span>
  );
}

export function Problem({ text }: { text?: string }): ReactNode {
  return text && <p className="problem" role="alert">{printable(inPageWords(text))}</p>;
}

/** Every button that asks the daemon for something, apart from those that send a form. */
export function ActionButton(
  { action, work, ...button }: { action: PendingAction; work(): Promise<unknown> } & ComponentProps<"button">,
): ReactNode {
  const settling = useSettling();
  return (
    <button
      {...button}
      type="button"
      disabled={settling}
      onClick={() => action.perform(work)}
    />
  );
}

/** Finished work that nobody judged must not look like work that passed. */
export function Unchecked({ status, audit }: { status: RunStatus; audit?: Audit }): ReactNode {
  const isUnchecked = status === "done" && (audit?.verdict ?? "skipped") === "skipped";
  return isUnchecked && <span className="badge" title="No auditor judged this work">{VERDICT_WORDS.skipped}</span>;
}

/** On the reader's clock. */
export function Time({ at }: { at: number | string }): ReactNode {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday ? {} : { weekday: "short", day: "numeric", month: "short" } as const;
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {date.toLocaleString(undefined, { ...day, hour: "numeric", minute: "2-digit" })}
    </time>
  );
}

/** Short facts in a row, with dots between them. Empty ones are left out. */
export function Dotted({ items }: { items: ReactNode[] }): ReactNode {
  return (
    <span className="dotted quiet">
      {items.filter(Boolean).map((item, index) => (
        <Fragment key={index}>
          {index > 0 && " · "}
          <span>{item}</span>
        </Fragment>
      ))}
    </span>
  );
}

/** What wraps stays under its own line, so that a long argument cannot look like another argument or node. */
export function Hanging({ lines, ...pre }: { lines: string[] } & ComponentProps<"pre">): ReactNode {
  return (
    <pre {...pre}>
      {lines.map((line, index) => {
        const lead = /^(\d+\. | +)/.exec(line)?.[0].length;
        const indent = `${lead ? Math.min(lead, MAX_LEAD_CHARS) + 2 : 0}ch`;
        const tone = { "│+": "good", "│-": "bad" }[line.trimStart().slice(0, 2)];
        return <div key={index} className={tone} style={{ paddingLeft: indent, textIndent: `-${indent}` }}>{line || " "}</div>;
      })}
    </pre>
  );
}

export function Lines({ lines }: { lines: Line[] }): ReactNode {
  return <pre>{lines.map(({ tone, text }, index) => <span key={index} className={tone}>{`${text}\n`}</span>)}</pre>;
}

export function TextField(
  { label, onText, ...input }: { label: string; onText(text: string): void } & ComponentProps<"input">,
): ReactNode {
  return (
    <label>
      {label}
      <input {...input} onChange={({ target }) => onText(target.value)} />
    </label>
  );
}

/** A form that is sent by script. Ctrl-Enter sends it from a text area too. */
export function Form(
  { label, onSubmit, children }: { label: string; onSubmit(): void; children: ReactNode },
): ReactNode {
  function submit(event: FormEvent): void {
    event.preventDefault();
    onSubmit();
  }
  return (
    <form
      aria-label={label}
      onSubmit={submit}
      onKeyDown={(event) => {
        if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
      }}
    >
      {children}
    </form>
  );
}

/** Keeps the end of growing text in view, unless the reader has scrolled away from it. */
export function Following({ label, children }: { label: string; children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      className="following"
      role="log"
      aria-live="off"
      aria-label={label}
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        following.current = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
      }}
    >
      {children}
    </div>
  );
}

/** Each is a name and a value. One with no value is left out. */
export function Facts({ facts }: { facts: ReactNode[][] }): ReactNode {
  return (
    <dl>
      {facts.filter(([, value]) => value).map(([name, value], index) => (
        <Fragment key={index}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
