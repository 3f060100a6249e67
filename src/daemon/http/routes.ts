import { type Route, route } from "./route.ts";
import { CONTROL_ROUTES } from "./routes/control.ts";
import { RUN_ROUTES } from "./routes/runs.ts";
import { SESSION_ROUTES } from "./routes/session.ts";
import { socketRoute } from "./routes/socket.ts";

export function allRoutes(): Route[] {
  const health = route({
    method: "GET",
    path: "/api/health",
    name: "getHealth",
    summary: "Say how the daemon is",
    access: "anyone",
    handle: ({ daemon }) => daemon.health(),
  });
  return [health, ...RUN_ROUTES, ...CONTROL_ROUTES, socketRoute(), ...SESSION_ROUTES];
}
