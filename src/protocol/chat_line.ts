/** What a line of a chat can hold beside its task: a /command, and @paths. */

const WORD = String.raw`(?:"[^"\n]*"|\\ |\S)+`;

/** A way to finish the end of what has been typed. */
export interface Suggestion {
  /** The whole text, once it is taken. */
  text: string;
  label: string;
  about?: string;
}

/** A first word with a second slash, such as /etc/hosts, is a path and begins a task. So does a pasted comment. */
export function commandIn(line: string): { name: string; args: string[] } | undefined {
  const [, name, rest = ""] = /^\/([^\s/*]*)(\s[^]*)?$/.exec(line.trim()) ?? [];
  if (name === undefined) return undefined;
  return { name: name.toLowerCase(), args: rest.match(RegExp(WORD, "g"))?.map(unquoted) ?? [] };
}

/** The words that begin with @, without it. An e-mail address has none. */
export function mentionsIn(task: string): string[] {
  return Array.from(task.matchAll(RegExp(String.raw`(?<=^|[\s(])@(${WORD})`, "g")), ([, word = ""]) => unquoted(word));
}

export function unquoted(word: string): string {
  return word.replace(/"([^"]*)"/g, "$1").replaceAll("\\ ", " ");
}
