/** Picks tools by the words that they share with a text. It is deterministic and needs no model. */
import type { Tool } from "../tool.ts";

const NAME_WEIGHT = 3;
const FILLERS = new Set(
  "a all an and any are as at be by for from how i in is it me my of on or that the this to tool use what with".split(
    " ",
  ),
);

/** The best `most` of the tools that fit at all. A word counts for more the fewer tools have it. */
export function rankTools(tools: Tool[], text: string, most: number): Tool[] {
  const asked = wordsOf(text);
  const spelt = new Set(text.match(/[\w-]+/g));
  const entries = tools.map((tool) => {
    const inName = wordsOf(tool.name).intersection(asked);
    return { tool, inName, shared: wordsOf(tool.description).intersection(asked).union(inName) };
  });
  const rarity = (word: string): number =>
    Math.log(1 + tools.length / entries.filter(({ shared }) => shared.has(word)).length);
  const scored = entries.map(({ tool, inName, shared }) => ({
    tool,
    named: Number(spelt.has(tool.name)),
    score: [...shared].reduce((sum, word) => sum + rarity(word) * (inName.has(word) ? NAME_WEIGHT : 1), 0),
  }));
  return scored.filter(({ score }) => score > 0)
    .sort((a, b) => b.named - a.named || b.score - a.score || (a.tool.name < b.tool.name ? -1 : 1))
    .slice(0, most).map(({ tool }) => tool);
}

function wordsOf(text: string): Set<string> {
  const words = text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => !FILLERS.has(word)).map(stem));
}

function stem(word: string): string {
  return word.length > 3 ? word.replace(/ies$/, "y").replace(/(ing|ed|es|e|(?<!s)s)$/, "") : word;
}
