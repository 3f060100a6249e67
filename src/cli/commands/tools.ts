import { signatureOf, specOf } from "../../tools/registry.ts";
import type { Invocation } from "../invocation.ts";
import { toned } from "../output.ts";

export default async function tools({ terminal: { out }, flags, service }: Invocation): Promise<void> {
  const { tools, loadTools } = await service();
  await loadTools();
  const all = [...tools.values()];
  if (flags.json) return out.json(all.map((tool) => ({ ...specOf(tool), effect: tool.effect })));
  out.lines(all.flatMap((tool) => [toned("heading", signatureOf(tool)), `  ${tool.description}`]));
}
