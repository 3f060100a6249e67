/** Created tools are kept as tools/USER/NAME.json in the home folder, which no tool can read or write. */
import { join } from "node:path";
import { InputError, messageOf } from "../base/errors.ts";
import { unlessMissing } from "../workspace/paths.ts";
import { Definition, ToolName } from "./definition.ts";

export class ToolStore {
  readonly #folder: string;

  constructor(home: string, user: string) {
    // Ids that differ only in case must not share a folder.
    this.#folder = join(home, "tools", user.replace(/[^a-z0-9_-]/g, (char) => `%${char.charCodeAt(0).toString(16)}`));
  }

  names(): string[] {
    const files = unlessMissing(() => [...Deno.readDirSync(this.#folder)]) ?? [];
    return files.flatMap(({ name }) => ToolName.safeParse(/^(.*)\.json$/.exec(name)?.[1]).data ?? []).sort();
  }

  has(name: string): boolean {
    return this.names().includes(name);
  }

  /** Throws `InputError` for a file that is damaged or gone. */
  read(name: string): Definition {
    try {
      return Definition.parse({ ...JSON.parse(Deno.readTextFileSync(this.#path(name))), name });
    } catch (cause) {
      const reason = cause instanceof Error && cause.name === "ZodError" ? "it is not a tool" : messageOf(cause);
      throw new InputError(`Cannot read ${this.#path(name)}: ${reason}. Try \`agentcore tools remove ${name}\`.`);
    }
  }

  /** Stores all of it or nothing. Returns false if the name is taken, also by a run that got there just before. */
  add(definition: Definition): boolean {
    Deno.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    const draft = Deno.makeTempFileSync({ dir: this.#folder, suffix: ".tmp" });
    try {
      Deno.writeTextFileSync(draft, `${JSON.stringify(definition, null, 2)}\n`);
      Deno.linkSync(draft, this.#path(definition.name));
      return true;
    } catch (error) {
      if (error instanceof Deno.errors.AlreadyExists) return false;
      throw error;
    } finally {
      Deno.removeSync(draft);
    }
  }

  remove(name: string): void {
    unlessMissing(() => Deno.removeSync(this.#path(name)));
  }

  removeAll(): void {
    unlessMissing(() => Deno.removeSync(this.#folder, { recursive: true }));
  }

  moveAllTo(other: ToolStore): void {
    unlessMissing(() => Deno.renameSync(this.#folder, other.#folder));
  }

  #path(name: string): string {
    return join(this.#folder, `${ToolName.parse(name)}.json`);
  }
}
