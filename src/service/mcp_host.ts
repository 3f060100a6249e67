/** Joins the tools of MCP servers to the run that calls them. */
import { pictureShower } from "../media/read_picture.ts";
import type { Run } from "../run/run.ts";
import { MIN_SECRET_CHARS } from "../secrets/values.ts";
import type { McpHost } from "../tools/mcp/tools.ts";

export const MCP_HOST: McpHost<Run> = {
  pictureShower,
  learnSecrets: ({ run }, secrets) =>
    run.service.store.learnSecrets(run.view.id, secrets.filter(([, value]) => value.length >= MIN_SECRET_CHARS)),
};
