/** What a model's name tells about it. Only Ollama can be asked, and a gateway may serve any vendor's model. */

const SEEING = /\b(claude|gemini|gpt-(4o|4\.1|[5-9]))/i;
const THINKING = /\b(claude-[a-z]+-[5-9]\b|gemini-(2\.5|[3-9])|gpt-([5-9]|oss)|o[1-9]\b|deepseek-r|magistral)/i;

/** Families whose weights were never published, and names that only a vendor's own service uses. */
const HOSTED_ONLY = new RegExp(
  [
    /claude|gemini|chatgpt|^(fable|opus|sonnet|haiku)(-\d|-latest|$)/,
    /gpt-?4o|gpt-([3-9]|image|audio|realtime|chat|transcribe)|^o[1-9](-|$)|^codex-|^dall-e|^text-embedding-(3|ada)/,
    /^grok-(?![12]\b)|^sonar|\bnova-(micro|lite|pro|premier|\d)|^voyage-/,
    /^deepseek-(chat|reasoner)$|^qwen[\d.]*-(coder-)?(max|plus|turbo|flash)\b|^mistral-(medium|large)-latest$/,
  ].map(({ source }) => source).join("|"),
);
/** An open model is often named after the hosted one that it learnt from. */
const OPEN_WEIGHTS = /gguf|mlx|distill|\bq\d_/;

const FIRST_GPT_4O = "gpt-4o-2024-05-13";

/** The vendor's own name for a model, without what a gateway or a cloud puts around it, and without its date. */
export function vendorId(spec: string): string {
  // This one costs twice as much as the later versions.
  if (spec.endsWith(FIRST_GPT_4O)) return FIRST_GPT_4O;
  const id = spec.toLowerCase().replace(/^.*\//, "").replace(/^(\w+\.)*(anthropic|openai)\./, "")
    .replace(/([-@]\d{4}-?\d\d-?\d\d)?(-v\d:\d)?(:latest)?$/, "");
  return id.startsWith("claude") ? id.replaceAll(".", "-") : id;
}

/** Whoever serves such a model passes the content on to its vendor, and is billed for it. */
export function isHostedOnly(spec: string): boolean {
  const id = vendorId(spec);
  return HOSTED_ONLY.test(id) && !OPEN_WEIGHTS.test(id) && parametersInName(id) === Infinity;
}

export function familySees(spec: string): boolean {
  return SEEING.test(spec) && isHostedOnly(spec);
}

export function familyThinks(spec: string): boolean {
  return THINKING.test(spec);
}

/** As in `llama3.2:1b` or `SmolLM2-360M`. In `30b-a1b`, the second figure counts only the active ones. */
export function parametersInName(name: string): number {
  const [, figure, unit = ""] = /(?<![a-z\d.])(\d+(?:\.\d+)?)([bm])(?![a-z\d])/i.exec(name) ?? [];
  const parameters = Number(figure) * (unit.toLowerCase() === "b" ? 1e9 : 1e6);
  // In a name, "1m" is the size of the context window, not of the model.
  return parameters >= 1e8 ? parameters : Infinity;
}
