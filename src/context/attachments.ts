import { basename, dirname, join, relative } from "node:path";
import type { Run } from "../run/run.ts";

/** Where tools find each attached file: in the workspace, or else as a copy among the run's inputs. */
export async function attachmentPaths({ service, view, task, inputs }: Run): Promise<string[]> {
  const isInHome = (path: string): boolean => path.startsWith(`${service.settings.home}/`);
  const paths: string[] = [];
  for (const [index, file] of task.files.entries()) {
    const inside = relative(view.workspace, file);
    // Tools cannot read the home folder, even where the workspace holds it.
    if (!inside.startsWith("../") && isInHome(file) === isInHome(view.workspace)) {
      paths.push(inside.startsWith("-") ? `./${inside}` : inside);
      continue;
    }
    // Follow-ups share the folder, and each numbers its own attachments.
    const copy = join(inputs, `attachment-${view.firstRun ? `${view.family}-` : ""}${index + 1}`, basename(file));
    await Deno.mkdir(dirname(copy), { recursive: true, mode: 0o700 });
    await Deno.copyFile(file, copy);
    paths.push(copy);
  }
  return paths;
}
