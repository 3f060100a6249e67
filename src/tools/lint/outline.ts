export interface Source {
  file: string;
  text: string;
}

export interface Mention {
  name: string;
  line: number;
}

/** What a language's parser found in one file. The rules that judge it are the same for every language. */
export interface Outline {
  /** Set if the file does not parse. */
  syntax?: { message: string; line: number };
  /** Why the parser gave no verdict, if it did not. */
  unchecked?: string;
  /** The name is empty when the code computes it. The program's own files are left out, unless it is standalone. */
  imports: Mention[];
  /** Dotted names with import aliases undone, such as `shutil.rmtree`. */
  calls: Mention[];
  /** Of standalone code: every variable and dotted name that it mentions, called or not. */
  uses?: Mention[];
}

export function unchecked(reason: string): Outline {
  return { unchecked: reason, imports: [], calls: [] };
}
