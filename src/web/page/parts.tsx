/** Small pieces that several views share. */
import { type FormEvent, type ReactNode, useLayoutEffect, useRef } from "react";
import { type Line, STATUS_LOOKS } from "../../protocol/describe_entry.ts";
import { printable } from "../../protocol/terminal_text.ts";

const NEAR_END_PX = 24;

export function Status({ status }: { status: keyof typeof STATUS_LOOKS }): ReactNode {
  const { mark, tone } = STATUS_LOOKS[status];
  return (
    <span className={`status ${tone} ${status}`}>
      <span aria-hidden>{mark}</span> {status}
    </span>
  );
}

export function Problem({ text }: { text?: string }): ReactNode {
  return text && <p className="problem" role="alert">{printable(text)}</p>;
}

export function Lines({ lines }: { lines: Line[] }): ReactNode {
  return <pre>{lines.map(({ tone, text }, index) => <span key={index} className={tone}>{`${text}\n`}</span>)}</pre>;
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
