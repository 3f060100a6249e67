/** Draws a captured terminal screen as SVG. Every character is placed in its cell, and lines are drawn, not typeset. */
import stringWidth from "string-width";

const CELL = { width: 9, height: 19 };
const MARGIN = 14;

/** The ground, the text, and the colours 31 to 36. */
export const THEMES = {
  dark: ["#16181d", "#d7dae0", "#f07178", "#8fd07a", "#e5c07b", "#6cb0f5", "#c792ea", "#5cc8d7"],
  light: ["#ffffff", "#24292f", "#cf222e", "#1a7f37", "#9a6700", "#0969da", "#8250df", "#1b7c83"],
};

/** The sides of its cell that each line reaches: up, down, left, right. */
const LINES = { "─": "lr", "━": "lr", "│": "ud", "╭": "dr", "╮": "dl", "╰": "ur", "╯": "ul", "└": "ur" };
Object.assign(LINES, { "├": "udr", "┤": "udl", "┴": "ulr", "┼": "udlr" });
const SHADES = { "█": 1, "▓": 0.75, "▒": 0.5, "░": 0.25 };
const RESETS = { 22: [1, 2], 23: [3], 24: [4], 27: [7], 29: [9], 39: [31, 32, 33, 34, 35, 36] };

export function pictureOf(ansi: string, size: { width: number; height: number }, theme: string[]): string {
  const [ground, ink] = theme;
  const shapes = [];
  let codes = new Set();
  ansi.split("\n").forEach((line, row) => {
    let column = 0;
    // deno-lint-ignore no-control-regex
    line.split(/\x1b\[([\d;]*)m/).forEach((piece, index) => {
      if (index % 2 === 1) return void (codes = applied(codes, piece));
      const colour = theme[[...codes].find((code) => code > 30 && code < 37) - 29] ?? ink;
      const [x, y] = [MARGIN + column * CELL.width, MARGIN + row * CELL.height];
      if (codes.has(7)) shapes.push(rectangle(x, y, stringWidth(piece), `fill="${colour}"`));
      const pen = { colour: codes.has(7) ? ground : colour, codes };
      shapes.push(...drawn(piece, x, y, pen));
      column += stringWidth(piece);
    });
  });
  const [width, height] = [size.width * CELL.width + 2 * MARGIN, size.height * CELL.height + 2 * MARGIN];
  const font = `font-family="'DejaVu Sans Mono', Menlo, Consolas, monospace" font-size="15"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" ${font}>
<rect width="100%" height="100%" rx="8" fill="${ground}"/>\n${shapes.join("\n")}\n</svg>\n`;
}

function applied(codes, sequence) {
  return sequence.split(";").map(Number).reduce((codes, code) => {
    const dropped = RESETS[code > 30 && code < 37 ? 39 : code] ?? [];
    return new Set(
      code === 0 ? [] : [...codes, code].filter((other, at) => at === codes.size || !dropped.includes(other)),
    );
  }, codes);
}

function rectangle(x, y, cells, attributes) {
  return `<rect x="${x}" y="${y}" width="${cells * CELL.width}" height="${CELL.height}" ${attributes}/>`;
}

/** One shape for each word, each run of a horizontal line, and each other character. */
function* drawn(text, x, y, { colour, codes }) {
  const opacity = codes.has(2) ? ' opacity=".58"' : "";
  for (const [part] of text.matchAll(/ +|[!-~]+|([─━█▓▒░])\1*|\P{M}\p{M}*/gu)) {
    const cells = stringWidth(part);
    const first = part[0];
    if (first in SHADES) yield rectangle(x, y, cells, `fill="${colour}" opacity="${SHADES[first]}"`);
    else if (first in LINES) {
      const [middleX, middleY] = [x + CELL.width / 2, y + CELL.height / 2];
      const ends = {
        u: [middleX, y],
        d: [middleX, y + CELL.height],
        l: [x, middleY],
        r: [x + cells * CELL.width, middleY],
      };
      const points = [...LINES[first]].map((side) => ends[side]);
      const path = points.length === 2
        ? `M${points[0]}Q${middleX},${middleY} ${points[1]}`
        : points.map((point) => `M${middleX},${middleY}L${point}`).join("");
      yield `<path d="${path}" fill="none" stroke="${colour}" stroke-width="${first === "━" ? 3 : 1}"${opacity}/>`;
    } else if (first !== " ") {
      const effects = { 1: ' font-weight="bold"', 3: ' font-style="italic"', 4: ' text-decoration="underline"' };
      const style = [...codes].map((code) => effects[code] ?? "").join("");
      const escaped = part.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
      yield `<text x="${x}" y="${y + 14}" fill="${colour}"${style}${opacity}>${escaped}</text>`;
    }
    x += cells * CELL.width;
  }
}
