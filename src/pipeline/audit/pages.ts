/** Fits evidence into one message. What has to be cut there is kept whole on numbered pages. */
import { excerpt, oneLine } from "../../base/text.ts";

/** A shorter excerpt would say nothing. */
const LEAST_CHARS = 240;
const INDEXED_PAGES = 30;

export interface EvidencePart {
  name: string;
  text: string;
  /** There is no pass unless the auditor has seen all of it. */
  required: boolean;
}

export interface EvidencePage {
  text: string;
  names: string[];
  required: boolean;
}

export function charsOf(parts: EvidencePart[]): number {
  return parts.reduce((sum, { text }) => sum + text.length + 1, 0);
}

export class EvidencePager {
  readonly #cut: EvidencePart[] = [];

  /**
   * The text to show for each part. Short parts stay whole, and long ones share the rest evenly. If there are too many
   * even for that, the last ones get no text.
   */
  fit(parts: EvidencePart[], maxChars: number): string[] {
    let reserved = 0;
    const shown = parts.filter(({ text }) => (reserved += Math.min(text.length, LEAST_CHARS) + 1) <= maxChars);
    let left = maxChars;
    let share = Infinity;
    for (const [index, length] of shown.map(({ text }) => text.length).sort((a, b) => a - b).entries()) {
      const even = Math.floor(left / (shown.length - index));
      if (length > even) {
        share = even;
        break;
      }
      left -= length;
    }
    return parts.map((part, index) => {
      const isShown = index < shown.length;
      if (!isShown || part.text.length > share) this.#cut.push(part);
      return isShown ? excerpt(part.text, share) : "";
    });
  }

  /** All that `fit` has cut. The required pages come first. */
  pages(pageChars: number): EvidencePage[] {
    const pages: EvidencePage[] = [];
    for (const { name, text, required } of this.#cut.toSorted((a, b) => Number(b.required) - Number(a.required))) {
      for (const [index, piece] of piecesOf(text, pageChars).entries()) {
        const last = pages.at(-1);
        const page = last?.required === required && last.text.length + piece.length <= pageChars
          ? last
          : { text: "", names: [], required };
        if (page !== last) pages.push(page);
        page.text += `## ${name}${index > 0 ? ", continued" : ""}\n${piece}\n`;
        page.names.push(name);
      }
    }
    return pages;
  }
}

/** Cuts at the end of a line where there is one, so that no row is in two halves. */
function piecesOf(text: string, maxChars: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length;) {
    const piece = text.slice(start, start + maxChars);
    const length = start + maxChars >= text.length ? piece.length : piece.lastIndexOf("\n") + 1 || piece.length;
    pieces.push(piece.slice(0, length).toWellFormed());
    start += length;
  }
  return pieces;
}

export function indexOfPages(pages: EvidencePage[]): string {
  const lines = pages.slice(0, INDEXED_PAGES).map(({ names, required }, index) => {
    const holds = names.length > 1 ? `${names[0]} to ${names.at(-1)}` : names.join();
    return `Page ${index + 1}${required ? " (required)" : ""}: ${oneLine(holds, 120)}`;
  });
  return [...lines, ...pages.length > INDEXED_PAGES ? [`And so on, up to page ${pages.length}.`] : []].join("\n");
}
