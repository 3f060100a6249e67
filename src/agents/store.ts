/** The approved agents. Each has a folder under agents/, with its approval, its code, its state and its packages. */
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { entriesOf, entryAt, smallText } from "../../sandbox/paths.ts";
import { parseJson } from "../models/json.ts";
import { agentToolName, CONVERSATION } from "../protocol/agent.ts";
import { closing } from "../protocol/closing.ts";
import { InputError, NotFoundError } from "../protocol/errors.ts";
import { didYouMean } from "../protocol/suggest.ts";
import { openCode, removeFolder } from "./code.ts";
import { Origin, type Package, readPackage } from "./package.ts";

const APPROVAL = "approval.json";

const Approval = z.object({
  format: z.literal(1),
  name: z.string(),
  origin: Origin,
  /** The declared hosts on the user's own machine or network that a person has agreed to. */
  privateHosts: z.array(z.string()),
  /** The declared limits of which the user was told that they are not enforced. */
  unenforced: z.array(z.string()),
  at: z.number(),
});
export type Approval = z.infer<typeof Approval>;

export interface Agent extends Package {
  id: string;
  folder: string;
  approval: Approval;
}

export class AgentStore {
  readonly #root: string;

  constructor(home: string) {
    this.#root = join(Deno.realPathSync(home), "agents");
  }

  ids(): string[] {
    return entriesOf(this.#root).filter(({ name, isDirectory }) => isDirectory && !name.startsWith("."))
      .map(({ name }) => name).sort();
  }

  /**
   * The first agent of a name keeps it. One from another source is another agent, whatever it calls itself, and must not
   * get the first one's state.
   */
  idFor({ manifest: { name }, origin: { source } }: Package): string {
    const plain = name.toLowerCase().replace(/[^a-z\d]+/g, "-");
    const marked = `${plain}-${createHash("sha256").update(`${source}\n${name}`).digest("hex").slice(0, 8)}`;
    const ids = this.ids();
    const isIt = (id: string): boolean => {
      const held = this.approvalOf(id);
      return held.name === name && held.origin.source === source;
    };
    const usable = [marked, plain].filter((id) => agentToolName(id) !== CONVERSATION);
    const id = usable.find((id) => ids.includes(id) && isIt(id)) ?? usable.findLast((id) => !ids.includes(id));
    if (id) return id;
    throw new InputError(`Other agents have the ids ${usable.join(" and ")}. Remove one: agentcore agent remove ID`);
  }

  approvalOf(id: string): Approval {
    const path = join(this.folderOf(id), APPROVAL);
    const { data } = Approval.safeParse(parseJson(smallText(path)));
    if (data) return data;
    throw new InputError(
      `Cannot read ${path}: it is damaged, or from a later agentcore. To start afresh: agentcore agent remove ${id}`,
    );
  }

  read(id: string): Agent {
    const [folder, approval] = [this.folderOf(id), this.approvalOf(id)];
    const { origin } = approval;
    const code = codeIn(folder, origin);
    if (!entryAt(code)) throw new InputError(`The code of ${id} is gone. Run it from ${origin.source} again.`);
    return { id, folder, approval, origin, code, ...readPackage(openCode(code, code)) };
  }

  /** Returns nothing for one that is damaged. */
  tryRead(id: string): Agent | undefined {
    try {
      return this.read(id);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }

  /** Takes the copy over. Whenever this is cut short, the earlier approval and its code still stand. */
  approve(fetched: Package, terms: Pick<Approval, "privateHosts" | "unenforced" | "at">): Agent {
    const { manifest: { name }, origin, code } = fetched;
    const id = this.idFor(fetched);
    const isNew = !this.ids().includes(id);
    // A new agent's folder appears whole, and not at all if another process has taken the id meanwhile.
    const folder = isNew ? join(dirname(code), "agent") : this.folderOf(id);
    Deno.mkdirSync(join(folder, "state"), { recursive: true, mode: 0o700 });
    if (!entryAt(codeIn(folder, origin))) Deno.renameSync(code, codeIn(folder, origin));
    const part = join(folder, `${APPROVAL}.${Deno.pid}`);
    const approval: Approval = { format: 1, ...terms, name, origin };
    writeFileSync(part, `${JSON.stringify(approval, null, 2)}\n`, { flush: true });
    Deno.renameSync(part, join(folder, APPROVAL));
    if (isNew) Deno.renameSync(folder, join(this.#root, id));
    return this.read(id);
  }

  /** One process at a time may work on an agent's state. Returns nothing while another does. */
  lock(id: string): Disposable | undefined {
    const file = Deno.openSync(join(this.folderOf(id), "lock"), { write: true, create: true });
    if (file.tryLockSync(true)) return file;
    file.close();
  }

  /** Only with the lock, since a conversation may go on with older code while newer is approved. */
  removeOldCode({ id, folder, code }: Agent): void {
    const kept = [code, codeIn(folder, this.approvalOf(id).origin)];
    for (const { name } of entriesOf(folder)) {
      if (name.startsWith("code-") && !kept.includes(join(folder, name))) removeFolder(join(folder, name));
    }
  }

  remove(id: string): void {
    const lock = this.lock(id);
    if (!lock) throw new InputError(`${id} is running. End its conversation first.`);
    closing(lock, () => removeFolder(this.folderOf(id)));
  }

  folderOf(id: string): string {
    const ids = this.ids();
    if (!ids.includes(id)) throw new NotFoundError(`There is no approved agent "${id}".${didYouMean(id, ids)}`);
    return join(this.#root, id);
  }
}

function codeIn(folder: string, { digest }: Origin): string {
  return join(folder, `code-${digest.slice(0, 32)}`);
}
