import { defaultSettings } from "../../src/config/settings.ts";

/** The default settings under `overrides`. Maps merge, so `{ home, budget: { per_run: 1 } }` keeps the other caps. */
export function testSettings(overrides = {}) {
  return merge(defaultSettings("/nonexistent/agentcore"), overrides);
}

function merge(base, overrides) {
  if (base?.constructor !== Object || overrides?.constructor !== Object) return overrides;
  const merged = Object.entries(overrides).map(([key, value]) => [key, merge(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
