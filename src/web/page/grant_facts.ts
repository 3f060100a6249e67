import { describeGrant } from "../../protocol/describe_card.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { visible } from "../../protocol/terminal_text.ts";

/** The grant as names and values. A warning is a whole sentence, with no name of its own. */
export function grantFacts(view: RunView): string[][] {
  const lines = [`Tools: ${view.planned?.grant.tools.join(", ") || "none"}`, ...describeGrant(view)];
  return lines.map(visible).map((line) => /^([A-Z][a-z ]{1,20}): (.*)/s.exec(line)?.slice(1) ?? ["Note", line]);
}
