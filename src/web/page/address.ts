/** What the page keeps after the # of its address, which a browser never sends. */
import { useSyncExternalStore } from "react";

const parameter = (name: string): string | undefined =>
  new URLSearchParams(location.hash.slice(1)).get(name) ?? undefined;

export const addressOfRun = (run: string): string => `#${new URLSearchParams({ run })}`;

export function openRun(run: string): void {
  location.hash = addressOfRun(run);
}

export function onAddressChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useOpenRun(): string | undefined {
  return useSyncExternalStore(onAddressChange, () => parameter("run"));
}

/** Removes the token from the address, so that it is not bookmarked or shared with a link. */
export function takeToken(): string | undefined {
  const [token, run] = [parameter("token"), parameter("run")];
  if (token !== undefined) history.replaceState(null, "", run ? addressOfRun(run) : location.pathname);
  return token;
}
