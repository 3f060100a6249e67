/** A skill from outside the workspace is copied among the run's inputs, which its tools and its sandbox can read. */
import { join } from "node:path";
import { isWithin } from "../base/paths.ts";
import { realPathOf } from "./places.ts";

const MAX_FILES = 5000;
const MAX_MB = 50;

/** Throws an error whose message is a clause. A link is followed only to a file of the same skill. */
export function copySkill(from: string, to: string): void {
  let [files, bytes] = [0, 0];
  function list(folder: string): { name: string; real: string }[] {
    return Array.from(Deno.readDirSync(join(from, folder))).flatMap((entry) => {
      const name = join(folder, entry.name);
      // A skill's own keys and history are not part of its instructions.
      if (/^\.(git|env(\..*)?)$/.test(entry.name)) return [];
      if (entry.isDirectory) return list(name);
      const real = realPathOf(from, name);
      const info = real && isWithin(real, from) && Deno.statSync(real);
      if (!info || !info.isFile) return [];
      if (++files > MAX_FILES || (bytes += info.size) > MAX_MB * 1e6) {
        throw new Error(`it passes the limit of ${MAX_FILES} files or ${MAX_MB} MB`);
      }
      return [{ name, real }];
    });
  }
  for (const { name, real } of list("")) {
    Deno.mkdirSync(join(to, name, ".."), { recursive: true, mode: 0o700 });
    Deno.copyFileSync(real, join(to, name));
  }
}
