import { parseJson } from "../../base/json.ts";
import type { ToolContext } from "../tool.ts";
import script from "./outline.py" with { type: "text" };
import { CodeOutline, type SourceFile, unchecked } from "./outline.ts";

const LIMIT_MS = 20_000;
const MAX_OUTPUT_CHARS = 20_000_000;

/** Asks the very Python that will run the code, since only it knows its syntax. It gets no network and no secrets. */
export async function outlinePython(sources: SourceFile[], context: ToolContext): Promise<CodeOutline[]> {
  const sandbox = await context.sandbox();
  if (!sandbox.languages.includes("python")) return sources.map(() => unchecked("this sandbox has no Python"));
  // A JSON string that holds JSON is also a Python string, and its single line cannot end the here-document.
  const call = `report(${JSON.stringify(JSON.stringify(sources))})`;
  // -I and -S keep a json.py or sitecustomize.py in the workspace from being run.
  const code = `python3 -I -S - <<'END'\n${script}\n${call}\nEND\n`;
  let output = "";
  await sandbox.exec({ language: "shell", code }, {
    timeoutMs: LIMIT_MS,
    signal: context.signal,
    onStdout(bytes): void {
      if (output.length < MAX_OUTPUT_CHARS) output += new TextDecoder().decode(bytes);
    },
    onStderr(): void {},
  });
  const outlines = CodeOutline.array().length(sources.length).safeParse(parseJson(output)).data;
  return outlines ?? sources.map(() => unchecked("Python gave no answer in the sandbox"));
}
