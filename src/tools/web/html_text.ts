/** The html-to-text package is not used: it recurses, and so overflows the stack on a deeply nested page. */
import { type Handler, Parser } from "htmlparser2";
import { withTimeLimit } from "../text/time_limit.ts";

const LIMIT_MS = 5_000;
/** Relative links to a long base address can make the text far longer than its page. */
const MAX_CHARS = 20_000_000;
const MAX_INDENT = 8;

const UNSEEN = /^(script|style|template|svg|iframe|canvas|datalist)$/;
const PARAGRAPHS = /^(p|h[1-6]|title|pre|table|blockquote|figure|hr|section|article|header|footer|nav|main|aside)$/;
const LINES = /^(div|ul|ol|li|dl|dt|dd|tr|br|caption|figcaption|form|fieldset|details|summary|address|option)$/;

/** What a reader would see, in the manner of Markdown: headings, lists, table rows, code and whole links. */
export function htmlToText(html: string, url?: URL): string {
  return withTimeLimit(LIMIT_MS, "The page is too tangled to turn into text. Use raw", () => {
    const page = new PageText(url);
    new Parser(page).end(html);
    return page.text.trim();
  });
}

class PageText implements Partial<Handler> {
  text = "";
  /** Space and markers wait here until text follows, so that empty elements leave no trace. */
  #newlines = 0;
  #gap = "";
  #marker = "";
  #unseenDepth = 0;
  #preDepth = 0;
  /** The next number of each open list, or NaN for bullets. */
  #lists: number[] = [];
  /** How many cells the open row has had, and whether one is open. */
  #cells = 0;
  #isInCell = false;
  #link?: { href: string; isStarted: boolean };

  constructor(private base?: URL) {}

  onopentag(name: string, attributes: Record<string, string>): void {
    if (this.#unseenDepth || UNSEEN.test(name) || isHidden(attributes)) return void this.#unseenDepth++;
    if (name === "table" || name === "tr") [this.#cells, this.#isInCell] = [0, false];
    this.#separate(name);
    if (/^h[1-6]$/.test(name)) this.#marker = `${"#".repeat(Number(name[1]))} `;
    else if (name === "ul" || name === "ol") this.#lists.push(name === "ol" ? Number(attributes.start ?? 1) : NaN);
    else if (name === "li") this.#openItem();
    else if (name === "td" || name === "th") this.#openCell();
    else if (name === "a") this.#openLink(attributes.href);
    else if (name === "base") this.base = URL.parse(attributes.href ?? "", this.base) ?? this.base;
    else if (name === "img" && attributes.alt) this.ontext(` ${attributes.alt} `);
    else if (name === "sup") this.#write("^");
    else if (name === "pre" && this.#preDepth++ === 0) this.#write("```\n");
  }

  onclosetag(name: string): void {
    if (this.#unseenDepth) return void this.#unseenDepth--;
    if (name === "a") this.#closeLink();
    else if (name === "ul" || name === "ol") this.#lists.pop();
    else if (name === "td" || name === "th") this.#isInCell = false;
    else if (/^(li|h[1-6])$/.test(name)) this.#marker = "";
    else if (name === "pre" && --this.#preDepth === 0) this.#write("\n```");
    else if (name === "button" || name === "label") this.#gap = " ";
    if (name !== "br") this.#separate(name);
  }

  ontext(text: string): void {
    if (this.#unseenDepth) return;
    if (this.#preDepth) return this.#write(text);
    if (/^\s/.test(text)) this.#gap = " ";
    const words = text.trim().replace(/\s+/g, " ");
    if (words) this.#write(words);
    if (/\s$/.test(text)) this.#gap = " ";
  }

  #separate(name: string): void {
    const newlines = PARAGRAPHS.test(name) ? 2 : LINES.test(name) ? 1 : 0;
    if (newlines && this.#isInCell) this.#gap = " ";
    else this.#newlines = Math.max(this.#newlines, newlines);
  }

  #openItem(): void {
    const number = this.#lists.pop() ?? NaN;
    this.#marker = "  ".repeat(Math.min(this.#lists.length, MAX_INDENT)) + (isNaN(number) ? "- " : `${number}. `);
    this.#lists.push(number + 1);
  }

  #openCell(): void {
    this.#isInCell = true;
    if (this.#cells++ > 0) this.ontext(" | ");
  }

  #openLink(href = "#"): void {
    this.#closeLink();
    const url = href.startsWith("#") || this.#preDepth ? null : URL.parse(href, this.base);
    if (!url || !/^(https?|mailto):$/.test(url.protocol)) return;
    url.username = url.password = "";
    this.#link = { href: url.href, isStarted: false };
  }

  #closeLink(): void {
    if (this.#link?.isStarted) this.text += `](${this.#link.href})`;
    this.#link = undefined;
  }

  #write(text: string): void {
    if (this.text.length > MAX_CHARS) throw new RangeError("The text is too long");
    const opening = this.#link && !this.#link.isStarted ? "[" : "";
    this.text += ("\n".repeat(this.#newlines) || this.#gap) + this.#marker + opening + text;
    [this.#newlines, this.#gap, this.#marker] = [0, "", ""];
    if (this.#link) this.#link.isStarted = true;
  }
}

function isHidden({ hidden, style = "" }: Record<string, string>): boolean {
  return hidden !== undefined && hidden !== "until-found" || /display:\s*none|visibility:\s*hidden/i.test(style);
}
