import type { Service } from "../../service/service.ts";
import type { Daemon } from "../part.ts";

/** Answers one request to /mcp. `service` acts as the caller, whose token, Host and Origin have been checked. */
export function handleMcp(_request: Request, _service: Service, _daemon: Daemon): Promise<Response> {
  return Promise.resolve(new Response(null, { status: 501 }));
}
