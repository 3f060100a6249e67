import type { Entry } from "../../src/protocol/events.ts";
import { applyEntry, type RunView } from "../../src/protocol/run_view.ts";
import { readEntries, viewRun } from "../../src/service/history.ts";
import type { Service } from "../../src/service/service.ts";
import { Graph } from "../run/graph.ts";

/** A run of any process, kept current by reading only what is new in its journal. */
export class RunJournal {
  readonly view: RunView;
  readonly graph: Graph;
  readonly entries: Entry[] = [];

  constructor(private readonly service: Service, id: string) {
    this.view = viewRun(service, id);
    this.graph = new Graph(this.view);
  }

  async catchUp(): Promise<void> {
    const { view, entries } = this;
    for (const entry of await readEntries(this.service, view.id, entries.at(-1)?.seq)) {
      if (entry.seq > (entries.at(-1)?.seq ?? 0)) entries.push(entry);
      if (entry.seq > view.seq) applyEntry(view, entry);
    }
  }
}
