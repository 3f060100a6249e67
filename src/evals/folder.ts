/** The folder that fills a task's workspace, for files that JSON cannot hold. */
import { dirname, join, resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import type { RunView } from "../protocol/run_view.ts";
import { inspect } from "../workspace/paths.ts";
import type { EvalTask } from "./tasks.ts";

/** An eval file is untrusted, so no link may lead it to the user's other files. */
export function folderOf(evalFile: string, folder: string): string {
  const path = join(Deno.realPathSync(dirname(resolve(evalFile))), folder);
  if (inspect(path)?.isDirectory && Deno.realPathSync(path) === path) return path;
  throw new InputError(`${evalFile}: There is no folder "${folder}" beside the eval file. A link does not count.`);
}

/** Leaves out links. Returns the paths of the files. */
export function copyFolder(from: string, to: string, within = ""): string[] {
  Deno.mkdirSync(join(to, within), { recursive: true });
  return [...Deno.readDirSync(join(from, within))].flatMap(({ name, isDirectory, isFile }) => {
    const path = join(within, name);
    if (!isFile) return isDirectory ? copyFolder(from, to, path) : [];
    const mode = Deno.statSync(join(from, path)).mode ?? 0;
    Deno.writeFileSync(join(to, path), Deno.readFileSync(join(from, path)), { mode: mode & 0o777 | 0o600 });
    return path;
  });
}

/** If the task expects files, each file of its folder that it does not list must be unchanged. */
export function strayChange({ expect }: EvalTask, given: string[], { files }: RunView): string | undefined {
  const stray = files.find(({ path }) => expect.files && given.includes(path) && !(path in expect.files));
  return stray && `${stray.path} was ${stray.change}.`;
}
