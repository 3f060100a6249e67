/** Asks an OpenAI-compatible server what it has, for `doctor`. A list of models costs nothing. */
import * as z from "zod";
import type { Clock } from "../base/wait.ts";
import type { Settings } from "../config/settings.ts";
import type { ModelInfo } from "./model.ts";
import { fetchListing, openAiTarget } from "./providers/openai.ts";
import { parseSpec } from "./spec.ts";

const Listed = z.object({ data: z.array(z.object({ id: z.string() })) });

export function isOnCompatibleServer({ spec, provider }: ModelInfo): boolean {
  return spec.startsWith("openai/") && provider !== "OpenAI";
}

/** The models on the server of this one, as specs. Empty if the list has an unknown form. Throws `ModelError`. */
export async function modelsBeside({ spec, provider }: ModelInfo, settings: Settings, clock: Clock): Promise<string[]> {
  const base_url = Object.values(settings.models).find((choice) =>
    choice?.model.startsWith("openai/") && URL.parse(choice.base_url ?? "")?.host === provider
  )?.base_url;
  const { endpoint } = openAiTarget(parseSpec(spec).id, { model: spec, base_url }, settings, clock, "models");
  const remedies = { ...endpoint.remedies, missing: "Check the address, unless this server never lists its models." };
  const listed = await fetchListing({ ...endpoint, remedies });
  return Listed.safeParse(listed).data?.data.map(({ id }) => `openai/${id}`) ?? [];
}
