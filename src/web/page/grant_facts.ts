import { visible } from "../../base/terminal_text.ts";
import { describeGrant } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { inPageWords } from "./page_words.ts";

/** The grant as names and values. A warning is a whole sentence, with no name of its own. */
export function grantFacts(view: RunView): string[][] {
  const lines = [`Tools: ${view.planned?.grant.tools.join(", ") || "none"}`, ...describeGrant(view)];
  return lines.map(inPageWords).map(visible).map((line) =>
    /^([A-Z][a-z ]{1,20}): (.*)/s.exec(line)?.slice(1) ?? ["Note", line]
  );
}
