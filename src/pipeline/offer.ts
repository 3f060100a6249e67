/** Tools that few tasks need, and the words that hint at them. */
const OCCASIONAL: Record<string, RegExp> = {
  convert_units: /\b(convert|units?)\b/i,
  regex_extract: /\b(regex|pattern|extract)/i,
  repair_json: /\bjson\b/i,
  think: /\b(think|reason)\b/i,
  draft_email: /\b(e-?mail|mail|eml)\b/i,
};

/** Each schema costs tokens in every request and distracts a small model. The rest can still be called. */
export function worthOffering(tools: string[], prompt: string): string[] {
  return tools.filter((name) => OCCASIONAL[name]?.test(prompt) ?? true);
}
