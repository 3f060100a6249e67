import { applyNetworkSettings } from "../config/network.ts";
import type { Settings } from "../config/settings.ts";
import { localHosts } from "../models/local_hosts.ts";

export { CERTIFICATE_PATHS } from "../config/network.ts";

/** Call it once, before the process makes its first request. */
export function setUpNetwork(settings: Settings): void {
  applyNetworkSettings(settings, localHosts(settings));
}
