import * as z from "zod";

/** What a call showed of a text file, or wrote to it. A later write is judged by these. */
export const FileSight = z.object({
  /** Absolute, with links resolved. */
  path: z.string(),
  /** Of the file's bytes when the call ended. */
  digest: z.string(),
  /** The lines that were shown whole, and how many there are. Absent if the call wrote the file or passed it on. */
  lines: z.object({ first: z.number(), last: z.number(), total: z.number() }).optional(),
  /** The digest before an edit. Whoever knew that content knows the new one. */
  editOf: z.string().optional(),
  /** For a whole write: whether there was no file before. */
  created: z.boolean().optional(),
  /** The encoding that the caller named. */
  encoding: z.string().optional(),
});
export type FileSight = z.infer<typeof FileSight>;

/** What the caller of a tool knows of a file. */
export interface FileKnowledge {
  /** In order. It is absent if a person wrote the call, since they may replace what they like. */
  sights?: FileSight[];
  /** The first message of the caller's conversation, which may hold a preview of the file. */
  opening?: string;
  /** The encoding that the run last read or wrote the file in. */
  encoding?: string;
}
