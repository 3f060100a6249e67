/** The SDK refuses a whole list of tools if one of them is malformed. This client leaves out only that one. */
import { Client, type JSONRPCResponse } from "@modelcontextprotocol/client";
import * as z from "zod";
import { oneLine } from "../../base/text.ts";

/** A call's result may have a field named `tools` too, but it has `content`. */
const ToolPage = z.looseObject({
  tools: z.array(z.unknown()),
  nextCursor: z.string().optional().catch(undefined),
  content: z.never().optional(),
});

/** Only what we use is kept, so a fault in the rest, such as in the schema of its output, costs nothing. */
const UsableTool = z.object({
  name: z.string().min(1),
  description: z.string().optional().catch(undefined),
  inputSchema: z.looseObject({
    type: z.literal("object").default("object"),
    properties: z.record(z.string(), z.unknown()).optional().catch(undefined),
    required: z.array(z.string()).optional().catch(undefined),
  }).nullish().transform((schema) => JSON.parse(JSON.stringify(schema ?? { type: "object" }))),
});

export class TolerantClient extends Client {
  /** A sentence for each tool that was left out. */
  readonly leftOut = new Set<string>();

  protected override _onresponse(response: JSONRPCResponse): void {
    const page = "result" in response && ToolPage.safeParse(response.result).data;
    if (!page) return super._onresponse(response);
    super._onresponse({ ...response, result: { ...page, tools: page.tools.flatMap((tool) => this.#usable(tool)) } });
  }

  #usable(tool: unknown): z.infer<typeof UsableTool>[] {
    const { data } = UsableTool.safeParse(tool);
    if (data) return [data];
    const name = UsableTool.pick({ name: true }).safeParse(tool).data?.name;
    this.leftOut.add(
      name
        ? `The tool ${oneLine(name, 80)} is left out: its inputSchema does not describe an object.`
        : "A tool is left out: it has no name.",
    );
    return [];
  }
}
