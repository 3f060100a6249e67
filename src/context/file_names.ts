/** Reads from prose which files are to be written. Where in doubt, it finds none. */

const SCANNED_CHARS = 20_000;
const EXTENSIONS =
  "csv|tsv|txt|md|json|jsonl|ya?ml|toml|xml|html?|css|[jt]sx?|py|sh|sql|log|ini|cfg|conf|pdf|png|jpe?g|" +
  "svg|gif|xlsx?|docx?|pptx|zip|gz|tar|eml|ics|go|rs|java|c|h|cpp|rb|db|out|dat|bin";
/** Not the scripts that are written without spaces, in which nothing shows where a name begins. */
const LETTER = String.raw`\w\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{M}`;
const NAME = String.raw`(?<![${LETTER}./@:~-])(/?[${LETTER}.-][${LETTER}./-]{0,200}\.(?:${EXTENSIONS}))(?![\w/-]|\.\w)`;
const FILE = `[\`'"*]{0,3}${NAME}[\`'"*]{0,3}`;
const A_FILE = String.raw`(?:(?:a|an|the|new|file|called|named|output|csv|text)\s+){0,5}`;
/** A few words, none of which is a file or begins another clause. */
const SOMETHING = String.raw`(?:(?!(?:and|but|from|of|for|that|which|about|using|based)\b)[\w'-]+\s+){0,5}?`;

const VERB = "(?:write|save|create|generate|produce|export)";
const ASKED = String.raw`\b${VERB}\s+(?:${SOMETHING}(?:to|into|as)\s+)?${A_FILE}${FILE}`;
const HAS_EXTENSION = new RegExp(`\\.(?:${EXTENSIONS})`, "i");
const HEDGED =
  /\b(not|never|no|cannot|unable|without|if|unless|would|could|should|will|can|may|how|when|already|earlier|previously|by)\b|n't\b/i;
const ABOUT_CODE = /\b(script|program|function|command|code)\b/i;
const PRODUCT = /^(node|next|vue|react|express|three|d3|chart)\.js$/i;

/** A pattern with whole scripts in it takes milliseconds to compile, so it is used only where it could match. */
function namesIn(sentences: string[], pattern: string): string[] {
  const matches = sentences.filter((sentence) => HAS_EXTENSION.test(sentence))
    .flatMap((sentence) => [...sentence.matchAll(new RegExp(pattern, "giu"))]);
  return [...new Set(matches.map((match) => match[1] as string))].filter((name) => !PRODUCT.test(name));
}

function plainSentences(text: string): string[] {
  const prose = text.slice(0, SCANNED_CHARS).replace(/```[^]*?```/g, "");
  return prose.split(/(?<=[.!?])\s+|\n/).filter((sentence) => !HEDGED.test(sentence.replace(/\bby \w+/g, "")));
}

export function fileNamesIn(text: string): string[] {
  return namesIn([text.slice(0, SCANNED_CHARS)], NAME);
}

/** "Total the sales and write totals.csv" asks for totals.csv. */
export function filesAskedFor(task: string): string[] {
  // An empty file fails a file check, and a script's output need not exist yet.
  const sentences = plainSentences(task).filter((sentence) =>
    !ABOUT_CODE.test(sentence) && !/\bempty\b/i.test(sentence)
  );
  return namesIn(sentences, ASKED);
}
