import { ToolStore } from "../../src/created_tools/store.ts";

export const DOUBLE = {
  name: "double",
  description: "Doubles a number.",
  parameters: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
  code: "export default ({ n }: { n: number }) => n * 2;",
  tests: [{ args: { n: 2 }, expect: 4 }],
};

export const creating = (changes = {}, id = "make") => ({ id, tool: "create_tool", args: { ...DOUBLE, ...changes } });
export const storeOf = (site, user = "owner") => new ToolStore(site.home.path, user);
