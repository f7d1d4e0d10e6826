import { KINDS } from "../../model/kinds.ts";
import type { Pod } from "../../model/objects.ts";
import type { ObjectRef } from "../../model/report.ts";

/** The words of `kubectl VERB KIND NAME -n NAMESPACE`. */
export function kubectl(verb: string, { kind, name, namespace }: ObjectRef, ...flags: string[]): string[] {
  const scope = namespace === undefined ? [] : ["-n", namespace];
  const words = [verb, KINDS[kind].singular.toLowerCase()];
  // An edited file can hold a name that kubectl would take for a flag.
  return name.startsWith("-") ? [...words, ...scope, ...flags, "--", name] : [...words, name, ...scope, ...flags];
}

export function nodeRef(pod: Pod): ObjectRef & { readonly kind: "Node" } {
  return { kind: "Node", name: pod.nodeName ?? "" };
}
