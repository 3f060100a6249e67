/** The fifth stage: hands the workspace back, and records the answer, the verdict and the changed files. */
import { messageOf } from "../../base/errors.ts";
import { learnFromRun } from "../../memory/learn.ts";
import type { Ending, FileChange } from "../../protocol/events.ts";
import { learnLateSecrets } from "../../run/credentials.ts";
import type { Run } from "../../run/run.ts";

/** A run that failed or was interrupted is delivered too, since the user must learn what it changed. */
export async function deliver(run: Run, ending: Ending): Promise<void> {
  // The run's processes end first, so that nothing writes after the last snapshot.
  await run.close();
  await learnLateSecrets(run);
  const files = await changedFiles(run);
  await run.steps.append({ type: "run.stopped", ...ending, files });
  run.spans.finish();
  learnFromRun(run);
}

async function changedFiles(run: Run): Promise<FileChange[] | undefined> {
  try {
    await run.spans.pause();
    return await run.spans.files();
  } catch (error) {
    await run.notice(`The changed files could not be listed: ${messageOf(error)}`);
  }
}
