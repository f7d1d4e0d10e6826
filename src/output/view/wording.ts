import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import type { Range } from "../../queries/answers.ts";
import { resourceOf, resourceWithKey } from "../../resources/index.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { capitalized } from "../../util/words.ts";

/** For example, "pod default/web". A custom resource's group would leave no room in a table, so it is only in JSON. */
export function objectName(object: ObjectRef): string {
  return `${kindName(object).toLowerCase()} ${qualifiedName(object)}`;
}

/** An object's kind. If Kubernetes has a kind of the same name, it says whose it is, as in "Calico NetworkPolicy". */
export function kindName(object: ObjectRef): string {
  const isAmbiguous = object.group !== undefined && resourceWithKey(object.kind) !== undefined;
  return isAmbiguous ? resourceOf(object).singular : object.kind;
}

/** Says what a range is for: a node, a pool, the Services or the whole cluster. */
export function rangeName({ type, node = "", name }: Pick<Range, "type" | "node" | "name">): string {
  if (type === "pod") return `node ${node}`;
  if (type === "reserved") return `reserved for ${name ?? ""}`;
  if (name !== undefined) return type === "block" ? `node ${node} (${name})` : name;
  return type === "service" ? "Services" : "cluster CIDR";
}

/** For example, "10.244.1.0/24 (node n2)". */
export function rangeWithName(range: Pick<Range, "cidr" | "addresses" | "type" | "node" | "name">): string {
  return `${range.addresses ?? range.cidr} (${rangeName(range)})`;
}

export function valueList(values: readonly string[], limit: number = Infinity): string {
  const shown = values.slice(0, limit);
  if (values.length > limit) shown.push(`+${values.length - limit} more`);
  return shown.join(", ") || "none";
}

/** For an address that nothing holds. */
export const NO_TRACE = "a deleted pod leaves no trace; to see who held an address earlier, give -f an older snapshot";

/** Keeps the first `limit` items. `leftOut` holds a line that counts the others, or is empty if there are none. */
export function truncated<T>(items: readonly T[], limit: number): { shown: T[]; leftOut: string[] } {
  const shown = items.slice(0, limit);
  return { shown, leftOut: leftOutLines(items.length - shown.length) };
}

export function leftOutLines(count: number): string[] {
  return count > 0 ? [`... and ${count.toLocaleString("en")} more; -o wide lists them all.`] : [];
}

/** Matches names that keep their small first letter, such as `hostNetwork`, `status.podIP` and `kube-proxy`. */
const STARTS_WITH_NAME = /^([a-z]+[A-Z]|status\.|kube-|k3s)/;

/**
 * Turns a clause into a sentence. Queries return clauses, because JSON documents and longer sentences use them as they
 * are. A clause does not say whether its first word may be capitalized, so that is guessed from the spelling.
 */
export function sentence(clause: string): string {
  if (STARTS_WITH_NAME.test(clause)) return `${clause}.`;
  return `${capitalized(clause)}.`;
}

/** The sentences that close an answer: one for each thing that could not be read, and one for each note. */
export function caveats(unreadLabel: string, unread: readonly Gap[], notes: readonly string[]): string[] {
  return [...unread.map(({ reason }) => `${unreadLabel}: ${reason}.`), ...notes.map((note) => `Note: ${note}.`)];
}

/** Writes a count exactly. The huge size of an IPv6 range is written with a power of two, such as `(2^64-2)`. */
export function amount(count: bigint): string {
  const exponent = (count - 1n).toString(2).length;
  const shortfall = 2n ** BigInt(exponent) - count;
  if (count < 10n ** 9n || shortfall > 9n) return count.toLocaleString("en");
  return shortfall > 0n ? `(2^${exponent}-${shortfall})` : `(2^${exponent})`;
}
