import { revisionOf } from "../../src/service/history.ts";
import { type HistoryRow, jobHistory, type JobSummary, summaryOfJob, visibleJobs } from "../../src/service/jobs.ts";
import { indent, type Size, span, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { bindIf, type Binding } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { Memo } from "../widgets/memo.ts";
import { Pager } from "../widgets/pager.ts";
import { beside, inside, panel } from "../widgets/panel.ts";
import { jobBindings } from "./job_actions.ts";
import { aboutJob, aboutSlot, jobTable, slotRow } from "./job_rows.ts";
import { type Pane, type PaneHost, WIDE } from "./pane.ts";

const HISTORY_ROWS = 100;
/** A daemon that starts or stops may write nothing to the database. */
const DAEMON_EVERY_MS = 2000;
const NO_SCHEDULER = "Jobs will not run, because no daemon is running. Start it: agentcore daemon install";

type SlotRow = HistoryRow & { id: string };

/** The jobs, with the terms and the history of the chosen one. The cursor is in one of the two lists. */
export class Schedules implements Pane {
  readonly title = "Schedules";
  readonly #jobs = new List<JobSummary>();
  readonly #slots = new List<SlotRow>();
  readonly #storedJobs = new Memo<JobSummary[]>();
  readonly #storedSlots = new Memo<SlotRow[]>();
  readonly #scheduled = new Memo<boolean>();
  readonly #about = new Memo<TextRow[]>();
  readonly #pagers = new Memo<Pager>();
  /** The job whose history has the cursor. */
  #entered?: string;

  constructor(private readonly host: PaneHost) {}

  draw(size: Size): TextRow[] {
    const { jobs, slots } = this.#read();
    const job = this.#jobs.selected;
    if (!job) {
      const hint = [span('  agentcore schedule add "weekdays at 07:30" "task"', "accent")];
      return panel({ title: "Jobs" }, [[], [span("  No jobs yet. Add one in a shell:")], [], hint], size);
    }
    const top = [...this.#jobsPanel(jobs, size), ...this.#warning(jobs, size.width)];
    const rest = { ...size, height: size.height - top.length };

    if (size.width >= WIDE) {
      const left = { ...rest, width: Math.ceil(size.width * 0.58) };
      const right = { ...rest, width: size.width - left.width };
      return [...top, ...beside(this.#historyPanel(slots, left), this.#aboutPanel(job, right))];
    }
    // The job's terms set the height, so that the history stays still while the cursor is in it.
    const height = Math.min(wrapAll(aboutJob(job), inside(size).width).length + 2, Math.ceil(rest.height * 0.6));
    if (height < 3 || rest.height - height < 3) return [...top, ...this.#historyPanel(slots, rest)];
    return [
      ...top,
      ...this.#historyPanel(slots, { ...size, height: rest.height - height }),
      ...this.#aboutPanel(job, { ...size, height }),
    ];
  }

  bindings(): Binding[] {
    const { host } = this;
    const [job, slot] = [this.#jobs.selected, this.#slot()];
    if (!job) return [];
    const scrolls = this.#pager().bindings({ arrows: false });
    if (slot) {
      return [
        ...bindIf(slot.run, "enter", "open its run", (run) => host.open(run)),
        ...this.#slots.bindings("choose", { pages: false }),
        { keys: ["esc", "q"], label: "back", run: () => this.#entered = undefined },
        ...scrolls,
        ...jobBindings(host, job),
      ];
    }
    return [
      ...bindIf(this.#slots.selected, "enter", "history", () => this.#entered = job.id),
      ...jobBindings(host, job),
      ...bindIf(job.last_firing?.run, "o", "last run", (run) => host.open(run)),
      ...scrolls,
      ...this.#jobs.bindings("choose", { pages: false }),
    ];
  }

  /** Drafts are listed too, since they can be accepted here. */
  #read(): { jobs: JobSummary[]; slots: SlotRow[] } {
    const { service, runs } = this.host;
    const inputs = [revisionOf(service), runs.all];
    // A job run that still has its process is `running`, even while it waits for an approval.
    const seen = (row: HistoryRow): HistoryRow =>
      row.status === "running" && runs.byState.waiting?.some(({ id }) => id === row.run)
        ? { ...row, status: "waiting" }
        : row;
    const jobs = this.#storedJobs.get(inputs, () =>
      visibleJobs(service).map((job) => summaryOfJob(service, job))
        .map((job) => ({ ...job, last_firing: job.last_firing && seen(job.last_firing) })));
    this.#jobs.update(jobs);

    const job = this.#jobs.selected;
    const slots = this.#storedSlots.get([job], () => {
      // Another process may have removed the job since it was listed.
      const has = job?.plan_run && visibleJobs(service).some(({ id }) => id === job.id);
      const rows = has ? jobHistory(service, { job: job.id, limit: HISTORY_ROWS }) : [];
      return rows.map((row) => ({ ...seen(row), id: row.run ?? `${row.outcome} ${row.first_slot}` }));
    });
    this.#slots.update(slots, (this.#slot() ?? slots[0])?.id);
    return { jobs, slots };
  }

  #slot(): SlotRow | undefined {
    return this.#entered === this.#jobs.selected?.id ? this.#slots.selected : undefined;
  }

  #pager(): Pager {
    return this.#pagers.get([this.#jobs.selected?.id, this.#slot()?.id], () => new Pager());
  }

  #jobsPanel(jobs: JobSummary[], size: Size): TextRow[] {
    const { width, height } = inside(size);
    const available = { width, height: Math.min(jobs.length, Math.max(1, height >> 2)) };
    const { heading, rowOf } = jobTable(jobs, width - 2);
    const rows = [...indent([heading]), ...this.#jobs.draw(available, rowOf, { focused: !this.#slot() })];
    return panel({ title: "Jobs", note: this.#jobs.note() }, rows, { ...size, height: rows.length + 2 });
  }

  #warning(jobs: JobSummary[], width: number): TextRow[] {
    if (!jobs.some(({ status }) => status === "active")) return [];
    const scheduled = this.#scheduled.get([Math.floor(Date.now() / DAEMON_EVERY_MS)], this.host.hasScheduler);
    return scheduled ? [] : wrapAll([[span(` ${NO_SCHEDULER}`, "warning")]], width);
  }

  #historyPanel(slots: SlotRow[], size: Size): TextRow[] {
    const focused = this.#slot() !== undefined;
    const rows = slots.length === 0
      ? [[span("  No slot has come due yet.", "quiet")]]
      : this.#slots.draw(inside(size), slotRow, { focused, marked: focused });
    const title = slots.length < HISTORY_ROWS ? "History" : `History, the last ${HISTORY_ROWS}`;
    return panel({ title, note: focused ? this.#slots.note() : [] }, rows, size);
  }

  #aboutPanel(job: JobSummary, size: Size): TextRow[] {
    const slot = this.#slot();
    const rows = this.#about.get(
      [job, slot, size.width],
      () => slot ? aboutSlot(slot, inside(size).width) : aboutJob(job),
    );
    const title = !slot ? job.name : slot.run ? `Run ${slot.run}` : "No run";
    return this.#pager().panel({ title }, rows, size);
  }
}
