/** A plan as a graph. Nothing here recurses along an edge, so a chain can be as long as a plan. */

import { REFERENCE } from "./plan.ts";

interface Vertex {
  id: string;
  needs: readonly string[];
}

/** The ids that `{{id}}` and `{{id.file}}` name in any string inside `value`, each once. */
export function referencesIn(value: unknown): string[] {
  const ids = new Set<string>();
  for (const { text } of stringsIn(value, [])) for (const [, id] of text.matchAll(REFERENCE)) ids.add(id!);
  return [...ids];
}

export function* stringsIn(value: unknown, path: PropertyKey[]): Generator<{ text: string; path: PropertyKey[] }> {
  if (typeof value === "string") yield { text: value, path };
  if (typeof value !== "object" || value === null) return;
  for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield* stringsIn(item, [...path, key]);
  }
}

/** For each id, the nodes that need it. */
export function dependantsIn<Node extends Vertex>(nodes: readonly Node[]): Map<string, Node[]> {
  const dependants = new Map(nodes.map((node): [string, Node[]] => [node.id, []]));
  for (const node of nodes) for (const need of node.needs) dependants.get(need)?.push(node);
  return dependants;
}

/** A path in which each id needs the next and the last is the first again, if there is one. */
export function findCycle(nodes: readonly Vertex[]): string[] | undefined {
  const needsOf = new Map(nodes.map((node) => [node.id, node.needs]));
  const state = new Map<string, "open" | "cleared">();
  const trail = [{ id: "", needs: needsOf.keys() as Iterator<string> }];
  while (trail.length > 0) {
    const { done, value: id } = trail.at(-1)!.needs.next();
    if (done) state.set(trail.pop()!.id, "cleared");
    else if (state.get(id) === "open") {
      const ids = trail.map((step) => step.id);
      return [...ids.slice(ids.indexOf(id)), id];
    } else if (!state.has(id)) {
      state.set(id, "open");
      trail.push({ id, needs: (needsOf.get(id) ?? []).values() });
    }
  }
}
