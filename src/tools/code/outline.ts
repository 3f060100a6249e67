import * as z from "zod";

export interface SourceFile {
  file: string;
  text: string;
}

const Mention = z.object({ name: z.string(), line: z.number() });
export type Mention = z.infer<typeof Mention>;

/** What a language's parser found in one file. The rules that judge it are the same for every language. */
export const CodeOutline = z.object({
  /** Set if the file does not parse. */
  syntax: z.object({ message: z.string(), line: z.number() }).optional(),
  /** Why the parser gave no verdict, if it did not. */
  unchecked: z.string().optional(),
  /** The name is empty when the code computes it. The program's own files are left out, unless it is standalone. */
  imports: z.array(Mention),
  /** Dotted names with import aliases undone, such as `shutil.rmtree`. */
  calls: z.array(Mention),
  /** Of standalone code: every variable and dotted name that it mentions, called or not. */
  uses: z.array(Mention).optional(),
});
export type CodeOutline = z.infer<typeof CodeOutline>;

export function unchecked(reason: string): CodeOutline {
  return { unchecked: reason, imports: [], calls: [] };
}
