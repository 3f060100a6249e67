import { type Command, InvalidArgumentError, Option } from "commander";
import { addJsonFlag } from "../flags.ts";
import type { Add } from "./add.ts";

export function addDaemonCommands(add: Add): void {
  const under = add({
    name: "daemon",
    does: "serve the queue, schedules, Telegram and the HTTP API",
    example: "daemon --port 8080",
    load: () => import("../commands/daemon.ts"),
  }).option("--port <n>", "listen on this port of 127.0.0.1; 0 takes a free one", port)
    .addOption(new Option("--launchd", "leave errors to the log, and never ask for a useless restart").hideHelp());

  const subcommand = (name: keyof typeof import("../commands/daemon_service.ts"), does: string): Command =>
    addJsonFlag(add({
      name,
      does,
      example: `daemon ${name}`,
      load: async () => (await import("../commands/daemon_service.ts"))[name],
      under,
    }));

  subcommand("install", "start the daemon now and at every login")
    .addOption(new Option("--manager <name>", "default: this system's").choices(["launchd", "systemd"]))
    .option("--print", "print the service file, and install nothing")
    .option("--store-keys", "copy keys that only this shell has to the home folder's .env")
    .option("-y, --yes", "ask nothing; keys are stored only with --store-keys");
  subcommand("uninstall", "stop the daemon, and no longer start it at login");
  subcommand("status", "show whether the daemon runs, and its health");
  // Only now, since subcommands would inherit it. The command names the subcommands to whoever mistypes one.
  under.allowExcessArguments();
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}
