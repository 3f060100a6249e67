import { InvalidArgumentError, Option } from "commander";
import type { Add } from "./add.ts";

export function addDaemonCommands(add: Add): void {
  add({
    name: "daemon",
    does: "serve the queue, schedules, Telegram and the HTTP API",
    example: "daemon --port 8080",
    load: () => import("../commands/daemon.ts"),
  }).option("--port <n>", "listen on this port of 127.0.0.1; 0 takes a free one", port)
    .addOption(new Option("--managed", "run under launchd or systemd").hideHelp())
    .allowExcessArguments();
}

function port(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a port from 0 to 65535.");
  return Number(text);
}
