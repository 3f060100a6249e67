/** Users, their roles, and the folders in which they have allowed writing. */
import { InputError } from "../base/errors.ts";
import type { Service } from "./service.ts";

export * from "../users/roles.ts";
export * from "../users/users.ts";

export function trustedFolders({ store, user }: Service): string[] {
  return store.workspaces.trusted(user.id);
}

/** `folder` is absolute. It need not exist any more. */
export async function removeTrustedFolder({ store, user }: Service, folder: string): Promise<void> {
  const path = await Deno.realPath(folder).catch(() => folder);
  if (!store.workspaces.revokeTrust(user.id, path)) throw new InputError(`${path} is not among the trusted folders.`);
}
export { checkOwnerToken } from "../users/api_token.ts";
