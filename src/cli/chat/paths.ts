/** The files that a task attaches with @path, and the names that could finish a path. */
import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { mentionsIn } from "../../protocol/chat_line.ts";

/** A word of this shape was meant as a file, which @name and @scope/package were not. */
const PATH_SHAPE = /^(\.{0,2}|~)\/|\.[a-z]\w{0,4}$/i;
const LAST_PUNCTUATION = /(['’]s)?[.,;:!?)\]'"。、，？]*$/;

export class TypedPaths {
  constructor(private readonly folder: string, private readonly userHome = "~") {}

  /**
   * A mistyped name throws, so that no task is paid for without its file. In a text of several lines it does not, since
   * that is often pasted code, in which @ means something else.
   */
  attachedBy(task: string): string[] {
    const files = mentionsIn(task).flatMap((word) => {
      const bare = word.replace(LAST_PUNCTUATION, "");
      const found = [word, bare].find((path) => this.#kindOf(path));
      if (found) return this.#kindOf(found) === "file" ? [this.#absolute(found)] : [];
      if (task.includes("\n") || !PATH_SHAPE.test(bare)) return [];
      throw new InputError(`There is no file ${bare}, so nothing was started. If it is not a file, write \\@${bare}`);
    });
    return [...new Set(files)];
  }

  /** Each is a whole path, and a folder's ends with a slash. Hidden names come only once their dot is typed. */
  completing(typed: string): string[] {
    const parent = typed.slice(0, typed.lastIndexOf("/") + 1);
    const start = typed.slice(parent.length).toLowerCase();
    try {
      return [...Deno.readDirSync(this.#absolute(parent))]
        .filter(({ name }) => name.toLowerCase().startsWith(start) && (start !== "" || !name.startsWith(".")))
        .map(({ name, isDirectory }) => parent + name + (isDirectory ? "/" : "")).sort();
    } catch {
      return [];
    }
  }

  #absolute(path: string): string {
    return resolve(this.folder, path.replace(/^~(?=\/)/, () => this.userHome));
  }

  #kindOf(path: string): "file" | "other" | undefined {
    try {
      return Deno.statSync(this.#absolute(path)).isFile ? "file" : "other";
    } catch {
      return undefined;
    }
  }
}
