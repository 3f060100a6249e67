import { findMediaModel } from "../models/media_roles.ts";
import type { Service } from "./service.ts";

/** Says why no model can transcribe a recording, or returns nothing if one can. */
export async function whyNoTranscription(
  { settings, clock }: Service,
  localOnly: boolean,
): Promise<string | undefined> {
  const found = await findMediaModel("transcribe", { settings, clock, localOnly: localOnly || settings.local_only });
  return "reason" in found ? found.reason : undefined;
}
