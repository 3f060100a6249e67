import { InputError } from "../base/errors.ts";

export interface Variable {
  value: string;
  /** Its place, for errors. */
  where: string;
}

const ASSIGNMENT = /^\s*(?:export\s+)?([A-Za-z_]\w*)\s*=(.*)$/s;
const BLANK = /^\s*(#|$)/;
/** Each matches a line up to its closing quote. */
const CLOSERS: Record<string, RegExp> = { '"': /^([^"\\]*(?:\\.[^"\\]*)*)"/s, "'": /^([^']*)'/ };
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Reads `NAME=value` lines. Nothing is expanded, empty values are left out, and no error shows a value. */
export function parseDotenv(text: string, file: string): Map<string, Variable> {
  const variables = new Map<string, Variable>();
  const lines = text.split("\n");
  for (let index = 0; index < lines.length; index++) {
    if (BLANK.test(lines[index]!)) continue;
    const where = `${file}:${index + 1}`;
    const fail = (problem: string): never => {
      throw new InputError(`${where}: ${problem}`);
    };
    const [, name = "", rest = ""] = ASSIGNMENT.exec(lines[index]!) ??
      fail("Expected NAME=value, with only letters, digits and _ in the name.");
    const written = rest.trimStart();
    if (/^[“”„‘’]/.test(written)) fail(`${name} is in curly quotes. Use straight ones.`);

    let value: string;
    const closer = CLOSERS[written.charAt(0)];
    if (closer) {
      const parts: string[] = [];
      let line = written.slice(1);
      while (!closer.test(line)) {
        parts.push(line);
        line = lines[++index] ?? fail(`The quote in ${name} is never closed.`);
      }
      const [closed, last] = closer.exec(line)!;
      if (!BLANK.test(line.slice(closed.length))) fail(`${name} goes on after its closing quote. Check its quotes.`);
      value = [...parts, last].join("\n");
      if (written[0] === '"') value = value.replace(/\\([nrt"\\$])/g, (_, letter) => ESCAPES[letter] ?? letter);
    } else {
      value = rest.replace(/\s#.*/s, "").trim();
    }

    if (value.trim() === "") continue;
    const earlier = variables.get(name);
    if (earlier && earlier.value !== value) fail(`${name} already has another value at ${earlier.where}. Keep one.`);
    variables.set(name, { value, where });
  }
  return variables;
}
