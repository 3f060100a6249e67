import * as z from "zod";
import type { Packages } from "../../sandbox/sandbox.ts";
import type { Code } from "./code.ts";
import { readDependencies } from "./dependencies.ts";
import { type Manifest, readManifest } from "./manifest.ts";

export const Origin = z.object({
  /** A folder, or a repository's URL. */
  source: z.string(),
  ref: z.string().optional(),
  commit: z.string().optional(),
  /** Of all the files, the manifest among them. */
  digest: z.string().regex(/^[\da-f]{64}$/),
});
export type Origin = z.infer<typeof Origin>;

/** An agent as its author made it. */
export interface Package {
  origin: Origin;
  /** The folder that holds our copy of its files. */
  code: string;
  manifest: Manifest;
  dependencies: Packages;
}

export function readPackage(code: Code): Pick<Package, "manifest" | "dependencies"> {
  const manifest = readManifest(code);
  return { manifest, dependencies: readDependencies(code, manifest) };
}
