/**
 * Markdown as Telegram takes it: plain text, with the styles listed beside it. No markup can then be unbalanced or need
 * escaping, and the text can be cut anywhere.
 */
import type { MessageEntity } from "grammy/types";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";

export interface Formatted {
  text: string;
  entities: MessageEntity[];
}

type EntityStyle = "bold" | "italic" | "strikethrough" | "code" | "pre";

/** In UTF-16 units, as Telegram counts. */
export const MESSAGE_CHARS = 4096;
const MAX_ENTITIES = 100;

export function plain(text: string): Formatted {
  return { text, entities: [] };
}

export function styled(type: EntityStyle, { text, entities }: Formatted): Formatted {
  return { text, entities: text ? [{ type, offset: 0, length: text.length }, ...entities] : [] };
}

export function joined(parts: Formatted[], separator = ""): Formatted {
  const whole = plain("");
  for (const { text, entities } of parts.filter(({ text }) => text)) {
    if (whole.text) whole.text += separator;
    for (const entity of entities) whole.entities.push({ ...entity, offset: entity.offset + whole.text.length });
    whole.text += text;
  }
  return whole;
}

export function fromMarkdown(markdown: string): Formatted {
  try {
    return blocks(new Lexer({ gfm: true }).lex(markdown));
  } catch {
    // The text is nested deeper than the stack allows.
    return plain(markdown);
  }
}

function blocks(tokens: Token[], separator = "\n\n"): Formatted {
  return joined(tokens.map((token) => render(token as MarkedToken)), separator);
}

function render(token: MarkedToken): Formatted {
  const inner = (): Formatted => "tokens" in token && token.tokens ? blocks(token.tokens, "") : plain(token.raw);
  switch (token.type) {
    case "space":
      return plain("");
    case "heading":
    case "strong":
      return styled("bold", inner());
    case "em":
      return styled("italic", inner());
    case "del":
      return styled("strikethrough", inner());
    case "codespan":
      return styled("code", plain(token.text));
    case "code":
      return styled("pre", plain(token.text));
    case "table":
      return styled("pre", plain(token.raw.trim()));
    case "blockquote":
      return styled("italic", blocks(token.tokens));
    case "list":
      return renderList(token);
    case "link":
    case "image":
      // The address is always in view, since a model may have been told to disguise one.
      return token.raw === token.text || token.text === token.href || !token.text
        ? plain(token.text || token.href)
        : joined([inner(), plain(` (${token.href})`)]);
    case "escape":
      return plain(token.text);
    case "br":
      return plain("\n");
    default:
      return inner();
  }
}

function renderList({ items, ordered, start }: Tokens.List): Formatted {
  const lines = items.map(({ tokens, task, checked }, index) => {
    const mark = task ? (checked ? "☑" : "☐") : ordered ? `${(start || 1) + index}.` : "•";
    return joined([plain(`${mark} `), blocks(tokens.filter(({ type }) => type !== "checkbox"), "\n")]);
  });
  return joined(lines, "\n");
}

/** Pieces that each fit a message. They end at a line or a word where they can, and never inside an emoji. */
export function split({ text, entities }: Formatted, maxChars = MESSAGE_CHARS): Formatted[] {
  const pieces: Formatted[] = [];
  for (let start = 0; start < text.length;) {
    const end = start + firstPieceLength(text.slice(start, start + maxChars + 2), maxChars);
    const within = entities.flatMap((entity) => {
      const [from, to] = [Math.max(entity.offset, start), Math.min(entity.offset + entity.length, end)];
      return from < to ? [{ ...entity, offset: from - start, length: to - from }] : [];
    });
    pieces.push({ text: text.slice(start, end), entities: within.slice(0, MAX_ENTITIES) });
    start = end;
  }
  return pieces.filter((piece) => piece.text.trim());
}

function firstPieceLength(text: string, maxChars: number): number {
  if (text.length <= maxChars) return text.length;
  const breaks = ["\n\n", "\n", " "].map((gap) => text.lastIndexOf(gap, maxChars - gap.length) + gap.length);
  const wanted = breaks.find((at) => at > maxChars / 2) ?? maxChars;
  const whole = new Intl.Segmenter().segment(text).containing(wanted)?.index;
  // One character with thousands of accents has to be cut somewhere.
  return whole || (text.slice(0, wanted).isWellFormed() ? wanted : wanted - 1);
}
