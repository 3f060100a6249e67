/** Jobs and their slots, as rows of a list and in full. */
import type { Line } from "../../src/protocol/describe_entry.ts";
import { formatUsd } from "../../src/protocol/text.ts";
import {
  describeJob,
  describeNext,
  describeNotice,
  describeOutcome,
  describeSlots,
  type HistoryRow,
  type JobSummary,
} from "../../src/service/jobs/jobs.ts";
import { markdown } from "../text/markdown.ts";
import { cellsOf, fit, type Row, rowsOf, type Span, span, spread } from "../text/rows.ts";
import { facts, section } from "./sections.ts";

const NAME_CELLS = 24;
const SLOT_CELLS = "Mon 2027-01-04 07:30:15".length;
/** In a narrower table, the schedule is left to the job's terms. */
const WITH_WHEN_CELLS = 110;

export function jobTable(jobs: JobSummary[], width: number): { heading: Row; rowOf(job: JobSummary): Row } {
  const shared = jobs.some(({ user }) => user !== jobs[0]?.user);
  const nameOf = ({ name, user }: JobSummary): string => shared ? `${name} (${user})` : name;
  const nameCells = Math.min(NAME_CELLS, width >> 2, Math.max(3, ...jobs.map(nameOf).map(cellsOf)));
  const whenCells = width < WITH_WHEN_CELLS ? 0 : Math.floor(width * 0.36);
  const line = (name: Span, when: Span, next: Span, last: Span): Row => [
    ...fit([name], nameCells),
    span("  "),
    ...whenCells ? [...fit([when], whenCells), span("  ")] : [],
    ...fit([next], SLOT_CELLS),
    span("  "),
    last,
  ];
  return {
    heading: line(span("job", "quiet"), span("when", "quiet"), span("next", "quiet"), span("last firing", "quiet")),
    rowOf: (job) => {
      const next = job.status === "draft" ? span("draft", "warning") : spanOf(describeNext(job));
      const last = job.last_firing ? spanOf(describeOutcome(job.last_firing)) : span("none yet", "quiet");
      const offer = job.repair_offered && span("? a repaired plan is on offer", "warning");
      return line(span(nameOf(job)), span(`${job.schedule} (${job.tz})`), next, offer || last);
    },
  };
}

/** A stretch of slots goes by its last one. */
export function slotRow(row: HistoryRow, width: number): Row {
  const slot = describeSlots({ ...row, first_slot: row.slot });
  const left = [span(`${slot.padEnd(SLOT_CELLS)}  `), spanOf(describeOutcome(row))];
  return spread(left, row.run ? [span(formatUsd(row.cost_usd), "quiet")] : [], width);
}

export function aboutJob(job: JobSummary): Row[] {
  const remarks = [
    job.status === "draft" && "It never fires until you accept its plan.",
    job.repair_offered && "A firing was repaired. You can accept a plan with the repair built in.",
    job.paused_because,
  ];
  const terms = describeJob({ ...job, paused_because: null }, []).map((line) => line.split(/: (.*)/, 2));
  return [
    ...remarks.flatMap((remark) => remark ? rowsOf(remark, "warning") : []),
    ...facts({ Task: job.task, ...Object.fromEntries(terms), Folder: job.workspace }),
  ];
}

export function aboutSlot(row: HistoryRow, width: number): Row[] {
  const outcome = describeOutcome({ ...row, reason: null });
  return [
    ...facts({ [row.slots > 1 ? "Slots" : "Slot"]: describeSlots(row), Outcome: [spanOf(outcome)] }),
    ...section("Why", row.reason ? rowsOf(row.reason) : []),
    ...row.notices.flatMap((notice) =>
      section(`Notice, ${describeNotice(notice).text}`, markdown(notice.text, width - 2))
    ),
  ];
}

function spanOf({ text, tone }: Line): Span {
  return span(text, tone);
}
