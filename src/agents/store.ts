/** The approved agents. Each has a folder under agents/, with its approval, its code, its state and its packages. */
import { createHash } from "node:crypto";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { entriesOf, entryAt, smallText } from "../../sandbox/paths.ts";
import { parseJson } from "../base/json.ts";
import { agentToolName, CONVERSATION } from "../protocol/agent.ts";
import { InputError, NotFoundError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { openCode, removeFolder } from "./code.ts";
import { AgentOrigin, type Package, readPackage } from "./package.ts";

const APPROVAL = "approval.json";

const AgentApproval = z.object({
  format: z.literal(1),
  name: z.string(),
  origin: AgentOrigin,
  /** The declared hosts on the user's own machine or network that a person has approved. */
  privateHosts: z.array(z.string()),
  /** The declared limits that the sandbox could not enforce when the user approved the agent. */
  unenforced: z.array(z.string()),
  at: z.number(),
});
export type AgentApproval = z.infer<typeof AgentApproval>;

export interface ApprovedAgent extends Package {
  id: string;
  folder: string;
  approval: AgentApproval;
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
   * The first agent with a name gets that name as its id. An agent of the same name from another source gets a suffix,
   * so that it cannot read the first one's state.
   */
  idFor({ manifest: { name }, origin: { source } }: Package): string {
    const plain = name.toLowerCase().replace(/[^a-z\d]+/g, "-");
    const suffixed = `${plain}-${createHash("sha256").update(`${source}\n${name}`).digest("hex").slice(0, 8)}`;
    const ids = this.ids();
    const isSameAgent = (id: string): boolean => {
      const approval = this.approvalOf(id);
      return approval.name === name && approval.origin.source === source;
    };
    const usable = [suffixed, plain].filter((id) => agentToolName(id) !== CONVERSATION);
    const id = usable.find((id) => ids.includes(id) && isSameAgent(id)) ?? usable.findLast((id) => !ids.includes(id));
    if (id) return id;
    throw new InputError(
      `Other agents have the ids ${usable.join(" and ")}. Remove one: agentcore agent remove ${usable[0]}`,
    );
  }

  approvalOf(id: string): AgentApproval {
    const path = join(this.folderOf(id), APPROVAL);
    const { data } = AgentApproval.safeParse(parseJson(smallText(path)));
    if (data) return data;
    throw new InputError(
      `Cannot read ${path}: it is damaged, or from a later agentcore. To start afresh: agentcore agent remove ${id}`,
    );
  }

  read(id: string): ApprovedAgent {
    const [folder, approval] = [this.folderOf(id), this.approvalOf(id)];
    const { origin } = approval;
    const code = codeIn(folder, origin);
    if (!entryAt(code)) throw new InputError(`The code of ${id} is gone. Run it from ${origin.source} again.`);
    return { id, folder, approval, origin, code, ...readPackage(openCode(code, code)) };
  }

  /** Returns nothing for one that is damaged. */
  tryRead(id: string): ApprovedAgent | undefined {
    try {
      return this.read(id);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  }

  /**
   * Stores the approval and moves the fetched code into place. After a crash, the earlier approval and its code are
   * intact.
   */
  approve(fetched: Package, terms: Pick<AgentApproval, "privateHosts" | "unenforced" | "at">): ApprovedAgent {
    const { manifest: { name }, origin, code } = fetched;
    const id = this.idFor(fetched);
    const isNew = !this.ids().includes(id);
    // A new agent's folder is built elsewhere and then renamed, which fails if another process has taken the id.
    const folder = isNew ? join(dirname(code), "agent") : this.folderOf(id);
    Deno.mkdirSync(join(folder, "state"), { recursive: true, mode: 0o700 });
    if (!entryAt(codeIn(folder, origin))) Deno.renameSync(code, codeIn(folder, origin));
    const part = join(folder, `${APPROVAL}.${Deno.pid}`);
    const approval: AgentApproval = { format: 1, ...terms, name, origin };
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

  /**
   * The caller must hold the lock, because a conversation may still use the old code after a new version is approved.
   */
  removeOldCode({ id, folder, code }: ApprovedAgent): void {
    const kept = [code, codeIn(folder, this.approvalOf(id).origin)];
    for (const { name } of entriesOf(folder)) {
      if (name.startsWith("code-") && !kept.includes(join(folder, name))) removeFolder(join(folder, name));
    }
  }

  remove(id: string): void {
    using lock = this.lock(id);
    if (!lock) throw new InputError(`${id} is running. End its conversation first.`);
    removeFolder(this.folderOf(id));
  }

  folderOf(id: string): string {
    const ids = this.ids();
    if (!ids.includes(id)) throw new NotFoundError(`There is no approved agent "${id}".${didYouMean(id, ids)}`);
    return join(this.#root, id);
  }
}

function codeIn(folder: string, { digest }: AgentOrigin): string {
  return join(folder, `code-${digest.slice(0, 32)}`);
}
