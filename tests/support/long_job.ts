/** A scripted job of many turns, each of which reads another part of a file or writes a note. */
import { call } from "./agentcore.ts";

export const isSummary = ({ system }) => system.startsWith("You summarise");

const LINES_A_TURN = 20;

/** The script goes by the request alone, so it plays on wherever a killed run takes it up. */
export function longJob(turns) {
  const line = (n) =>
    `Line ${n} of the ledger says that the quick brown fox has jumped over the lazy dog once more today.`;
  const files = { "ledger.txt": Array.from({ length: turns * LINES_A_TURN }, (_, n) => line(n + 1)).join("\n") };
  function script(request) {
    if (isSummary(request)) return "The ledger is being read in order.";
    const last = request.messages.findLast(({ role }) => role === "assistant");
    const turn = last ? Number(/\d+/.exec(last.text)[0]) + 1 : 1;
    if (turn === turns) return `Finished at turn ${turn}.`;
    const start_line = (turn - 1) * LINES_A_TURN + 1;
    const action = turn % 10 === 0
      ? call("write_file", { path: `notes/${turn}.txt`, content: `${turn}` })
      : call("read_file", { path: "ledger.txt", start_line, end_line: start_line + LINES_A_TURN - 1 });
    return { text: `Turn ${turn}.`, usage: { input: 100, output: 20 }, ...action };
  }
  return { files, script };
}
