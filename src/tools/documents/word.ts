import { Buffer } from "node:buffer";
import { strFromU8, unzipSync } from "fflate";
import { Parser } from "htmlparser2";
import WordExtractor from "word-extractor";
import { paragraphs } from "../../base/text.ts";
import { htmlToText } from "../web/html_text.ts";

/** It goes through HTML, which keeps headings, lists, tables, links, footnotes and comments. */
export async function wordText(bytes: Uint8Array): Promise<string> {
  // mammoth assigns to `__proto__`, which Deno leaves out. Only the reader's process is changed by this.
  Object.defineProperty(Object.prototype, "__proto__", {
    configurable: true,
    get() {
      return Object.getPrototypeOf(this);
    },
    set(prototype) {
      Object.setPrototypeOf(this, prototype);
    },
  });
  const { default: mammoth } = await import("mammoth");
  const { value: html } = await mammoth.convertToHtml({ buffer: Buffer.from(bytes) }, {
    styleMap: ["comment-reference => span"],
    convertImage: mammoth.images.imgElement(() => Promise.resolve({ src: "" })),
  });
  return withMargins(htmlToText(html), margin(bytes, "header"), margin(bytes, "footer"));
}

/** The .doc format of Word before 2007. */
export async function oldWordText(bytes: Uint8Array): Promise<string> {
  const document = await new WordExtractor().extract(Buffer.from(bytes));
  const parts = [document.getBody(), document.getFootnotes(), document.getEndnotes(), document.getAnnotations()];
  const body = paragraphs(...parts.map((part) => part.trim()));
  return withMargins(body, document.getHeaders({ includeFooters: false }).trim(), document.getFooters().trim());
}

function withMargins(body: string, header: string, footer: string): string {
  return paragraphs(header && `Header: ${header}`, body || "(It has no text.)", footer && `Footer: ${footer}`);
}

/** mammoth leaves out headers and footers, where a letter often has its sender and its reference. */
function margin(bytes: Uint8Array, kind: "header" | "footer"): string {
  const parts = unzipSync(bytes, { filter: ({ name }) => name.startsWith(`word/${kind}`) });
  const texts = Object.values(parts).map((part) => {
    let [text, open] = ["", ""];
    new Parser({
      onopentag: (name) => open = name,
      ontext: (piece) => text += open === "w:t" ? piece : "",
      onclosetag(name) {
        open = "";
        if (name === "w:p" || name === "w:tab" || name === "w:br") text += " ";
      },
    }, { xmlMode: true }).end(strFromU8(part));
    return text.trim();
  });
  return [...new Set(texts)].filter(Boolean).join("\n");
}
