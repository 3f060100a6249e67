/** Jobs and their slots, as rows of a list and in full. */
import { formatUsd } from "../../src/base/text.ts";
import type { Line } from "../../src/protocol/describe_entry.ts";
import * as jobs from "../../src/service/jobs.ts";
import { markdown } from "../text/markdown.ts";
import { cellsOf, fit, rowsOf, span, spread, type StyledSpan, type TextRow } from "../text/rows.ts";
import { facts, section } from "./sections.ts";

const NAME_CELLS = 24;
const SLOT_CELLS = "Mon 2027-01-04 07:30:15".length;
/** In a narrower table, the schedule is left to the job's terms. */
const WITH_WHEN_CELLS = 110;

export function jobTable(
  all: jobs.JobSummary[],
  width: number,
): { heading: TextRow; rowOf(job: jobs.JobSummary): TextRow } {
  const shared = all.some(({ user }) => user !== all[0]?.user);
  const nameOf = ({ name, user }: jobs.JobSummary): string => shared ? `${name} (${user})` : name;
  const nameCells = Math.min(NAME_CELLS, width >> 2, Math.max(3, ...all.map(nameOf).map(cellsOf)));
  const whenCells = width < WITH_WHEN_CELLS ? 0 : Math.floor(width * 0.36);
  const line = (name: StyledSpan, when: StyledSpan, next: StyledSpan, last: StyledSpan): TextRow => [
    ...fit([name], nameCells),
    span("  "),
    ...whenCells ? [...fit([when], whenCells), span("  ")] : [],
    ...fit([next], SLOT_CELLS),
    span("  "),
    last,
  ];
  return {
    heading: line(span("job", "quiet"), span("when", "quiet"), span("next", "quiet"), span("last job run", "quiet")),
    rowOf: (job) => {
      const next = job.status === "draft" ? span("draft", "warning") : spanOf(jobs.describeNext(job));
      const last = job.last_firing ? spanOf(jobs.describeOutcome(job.last_firing)) : span("none yet", "quiet");
      const offer = job.repair_offered && span("? a repaired plan is on offer", "warning");
      return line(span(nameOf(job)), span(`${job.schedule} (${job.tz})`), next, offer || last);
    },
  };
}

/** A range of slots is shown with the time of its last one. */
export function slotRow(row: jobs.HistoryRow, width: number): TextRow {
  const slot = jobs.describeSlots({ ...row, first_slot: row.slot });
  const left = [span(`${slot.padEnd(SLOT_CELLS)}  `), spanOf(jobs.describeOutcome(row))];
  return spread(left, row.run ? [span(formatUsd(row.cost_usd), "quiet")] : [], width);
}

export function aboutJob(job: jobs.JobSummary): TextRow[] {
  const remarks = [
    job.status === "draft" && "It never runs until you accept its plan.",
    job.repair_offered && "A job run was repaired. You can accept a plan with the repair built in.",
    job.paused_because,
  ];
  const terms = jobs.describeJob({ ...job, paused_because: null }, []).map((line) => line.split(/: (.*)/, 2));
  return [
    ...remarks.flatMap((remark) => remark ? rowsOf(remark, "warning") : []),
    ...facts({ Task: job.task, ...Object.fromEntries(terms), Folder: job.workspace }),
  ];
}

export function aboutSlot(row: jobs.HistoryRow, width: number): TextRow[] {
  const outcome = jobs.describeOutcome({ ...row, reason: null });
  return [
    ...facts({ [row.slots > 1 ? "Slots" : "Slot"]: jobs.describeSlots(row), Outcome: [spanOf(outcome)] }),
    ...section("Why", row.reason ? rowsOf(row.reason) : []),
    ...row.notices.flatMap((notice) =>
      section(`Notice, ${jobs.describeNotice(notice).text}`, markdown(notice.text, width - 2))
    ),
  ];
}

function spanOf({ text, tone }: Line): StyledSpan {
  return span(text, tone);
}
