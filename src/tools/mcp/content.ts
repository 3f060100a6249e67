/** What a server returns, as the text of a tool's output. */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { Buffer } from "node:buffer";
import { isDeepStrictEqual } from "node:util";
import { parseJson } from "../../base/json.ts";

/** Passes a picture on to a model. Returns a few words on whether it did. */
export type ShowPicture = (bytes: Uint8Array) => Promise<string | undefined>;

export async function textOf(result: CallToolResult, show?: ShowPicture): Promise<string> {
  const parts: string[] = [];
  for (const block of result.content ?? []) parts.push(await describeBlock(block, show));
  if (addsToContent(result)) parts.push(JSON.stringify(result.structuredContent));
  return parts.filter(Boolean).join("\n");
}

/** Most servers send the same data twice, and the structured copy is often wrapped in an object of one field. */
function addsToContent({ content = [], structuredContent: data }: CallToolResult): boolean {
  if (data === undefined) return false;
  const texts = content.flatMap((block) => block.type === "text" ? [block.text] : []);
  const values = texts.map((text) => parseJson(text) ?? text);
  const fields = typeof data === "object" && data !== null ? Object.values(data) : [];
  const said = content.length > 0 ? [content, texts, values, ...texts, ...values] : [];
  return ![data, ...fields.length === 1 ? fields : []].some((form) => said.some((it) => isDeepStrictEqual(it, form)));
}

async function describeBlock(block: ContentBlock, show?: ShowPicture): Promise<string> {
  async function describeBytes(name: string, base64: string, mime = ""): Promise<string> {
    const bytes = Buffer.from(base64, "base64");
    const shown = mime.startsWith("image/") ? await show?.(bytes) : undefined;
    return `[${name}, ${bytes.length} bytes${shown ? `. ${shown}` : ""}]`;
  }
  switch (block.type) {
    case "text":
      return block.text;
    case "image":
    case "audio":
      return await describeBytes(block.mimeType, block.data, block.mimeType);
    case "resource_link":
      return `${block.name}: ${block.uri}`;
    case "resource": {
      const { resource } = block;
      return "text" in resource ? resource.text : await describeBytes(resource.uri, resource.blob, resource.mimeType);
    }
  }
}
