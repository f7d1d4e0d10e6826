import type { Scope } from "../inspect/scope.ts";
import { unique } from "../util/collections.ts";
import { KINDS } from "../model/kinds.ts";
import type { InspectedKind } from "../model/objects.ts";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { spellings } from "./commands.ts";
import type { Invocation } from "./parse.ts";
import { anyText, flagValue, labelSelector, namespaceName, onOff } from "./values.ts";

/** Checks the flags at once. The scope is complete only with the source's default namespace, if it has one. */
export function parseScope(invocation: Invocation, kinds: readonly InspectedKind[]): (fallback?: string) => Scope {
  const names = unique(invocation.operands.map((operand) => objectName(operand, invocation)));
  const selector = flagValue(invocation, "selector", anyText);
  const matchesLabels = flagValue(invocation, "selector", labelSelector);
  const namespace = flagValue(invocation, "namespace", namespaceName);
  const allNamespaces = flagValue(invocation, "all-namespaces", onOff) ?? false;
  const isNamespaced = kinds.some((kind) => KINDS[kind].isNamespaced);
  if (names.length > 0 && selector !== undefined) {
    throw new Problem("a name cannot be given together with a selector", "Leave out the name or -l.");
  }
  if (names.length > 0 && allNamespaces && isNamespaced) {
    throw new Problem("an object cannot be named across all namespaces", "Give its namespace with -n in place of -A.");
  }
  return (fallback) => ({
    kinds,
    names,
    selector,
    matchesLabels,
    namespace: allNamespaces || !isNamespaced ? undefined : (namespace ?? fallback),
  });
}

/** Also takes the `pod/web` that `kubectl get -o name` prints. */
function objectName(operand: string, { command }: Invocation): string {
  const prefix = spellings(command).find((spelling) => operand.startsWith(`${spelling}/`));
  return checkedName(prefix ? operand.slice(prefix.length + 1) : operand);
}

export function checkedName(name: string): string {
  if (!/^\.{0,2}$|\//.test(name)) return name;
  throw new Problem(`${quoted(name)} is not a name`, "Give the namespace with -n, and a file with -f.");
}
