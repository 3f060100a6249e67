import { type Command, Option } from "commander";
import { hosts, usd } from "../flags.ts";
import { type Add, subcommandsOf } from "./add.ts";

export function addAgentCommands(add: Add, root: Command): void {
  const under = root.command("agent").description("make a packaged agent, or run someone else's safely");
  const subcommand = subcommandsOf(add, under, () => import("../commands/agent.ts"));

  subcommand("init", "make a new agent that works as it is", "my-agent --language typescript")
    .argument("<name>", "its name, which is also its folder")
    .addOption(new Option("--language <name>", "its language").choices(["python", "typescript"]).default("python"));

  add({
    name: "run",
    does: "approve an agent, and talk to it",
    example: "agent run ./my-agent --workspace notes",
    load: () => import("../commands/agent_run.ts"),
    under,
  })
    .argument("<agent>", "a folder, a git URL, or the id of an approved agent")
    .option("--ref <ref>", "the branch, tag or commit to fetch")
    .option("--workspace <dir>", "the folder that it may use (default: the current one)")
    .option("--json-io", "speak the agent's protocol on standard input and output")
    .option("-y, --yes", "approve its permissions, but no private host")
    .option("--allow-host <host[:port]>", "allow a private host that it declares (repeatable)", hosts)
    .option("--budget <usd>", "the most that the conversation may cost", usd)
    .option("--model <spec>", "answer its calls with this model, whichever it asks for")
    .option("--local-only", "pass none of its calls to a remote model")
    .addOption(new Option("--sandbox <backend>", "what confines it").choices(["auto", "docker", "bubblewrap"]))
    .option("--verbose", "show what it writes to standard error");

  subcommand("list", "list the approved agents", "--json");
  subcommand("remove", "forget an agent, and delete its state", "my-agent").argument("<id>")
    .option("-y, --yes", "do not ask");
}
