import { InputError } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import { runningDaemon } from "../../daemon/instance.ts";
import { checkHealth, type Finding, FINDING_LOOKS } from "../../service/health.ts";
import type { Service } from "../../service/service.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("doctor").handle(doctor).jsonFlag();
}

async function doctor({ terminal: { out }, flags, service }: CliInvocation): Promise<number> {
  let status: number = EXIT.failed;
  const findings = await service().then(checkAll, (error): Finding[] => {
    if (!(error instanceof InputError)) throw error;
    status = EXIT.badInput;
    return [{ name: "settings", status: "problem", detail: error.message }];
  });
  const ok = findings.every((finding) => finding.status !== "problem");
  if (flags.json) out.json({ ok, version: VERSION, checks: findings });
  else {
    out.line(toned("heading", `agentcore ${VERSION}`));
    out.table(
      findings.map((
        { name, status, detail },
      ) => [toned(FINDING_LOOKS[status].tone, FINDING_LOOKS[status].mark), name, detail]),
    );
  }
  return ok ? EXIT.done : status;
}

async function checkAll(service: Service): Promise<Finding[]> {
  return [...await checkHealth(service), checkDaemon(service)];
}

function checkDaemon({ settings: { home, env } }: Service): Finding {
  const name = "daemon";
  const daemon = runningDaemon(home);
  if (!daemon) {
    const detail = "not running. Jobs and Telegram need it: agentcore daemon install";
    return { name, status: env.TELEGRAM_BOT_TOKEN ? "warning" : "note", detail };
  }
  const faults = Object.entries(daemon.health.parts).flatMap(([part, { ok, detail }]) =>
    ok ? [] : `${part}: ${detail}`
  );
  return faults.length > 0
    ? { name, status: "warning", detail: faults.join("; ") }
    : { name, status: "ok", detail: `running as process ${daemon.pid}` };
}
