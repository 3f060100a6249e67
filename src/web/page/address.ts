/** What the page keeps after the # of its address, which a browser never sends. */
import { useSyncExternalStore } from "react";

/** With no `run` it is the home page, where the rest filters the list. */
export type PageAddress = Partial<Record<"run" | "view" | "status" | "search" | "job" | "user", string>>;

const readAddress = (hash: string): PageAddress & { token?: string } =>
  Object.fromEntries(new URLSearchParams(hash.slice(1)));

export function linkTo(address: PageAddress): string {
  return `#${new URLSearchParams(Object.entries(address).filter(([, value]) => value))}`;
}

export function openRun(run: string): void {
  location.hash = linkTo({ run });
}

/** Leaves no step in the browser's history, which each letter of a search would otherwise do. */
export function replaceAddress(address: PageAddress): void {
  history.replaceState(null, "", linkTo(address));
  dispatchEvent(new Event("hashchange"));
}

export function onAddressChange(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function useAddress(): PageAddress {
  return readAddress(useSyncExternalStore(onAddressChange, () => location.hash));
}

/** Removes the token from the address, so that it is not bookmarked or shared with a link. */
export function takeToken(): string | undefined {
  const { token, ...rest } = readAddress(location.hash);
  if (token !== undefined) history.replaceState(null, "", Object.keys(rest).length ? linkTo(rest) : location.pathname);
  return token;
}
