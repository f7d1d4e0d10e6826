import type { ObjectRef } from "../model/report.ts";
import type { Pod } from "../resources/core/pod.ts";
import { resourceOf } from "../resources/index.ts";
import { kubectlName } from "../resources/resource.ts";

/** The words of `kubectl VERB KIND NAME -n NAMESPACE`. */
export function kubectl(verb: string, object: ObjectRef, ...flags: string[]): string[] {
  const { name, namespace, group } = object;
  const scope = namespace === undefined ? [] : ["-n", namespace];
  const words = [verb, group === undefined ? object.kind.toLowerCase() : kubectlName(resourceOf(object))];
  // An edited file can hold a name that kubectl would take for a flag.
  return name.startsWith("-") ? [...words, ...scope, ...flags, "--", name] : [...words, name, ...scope, ...flags];
}

export function nodeRef(pod: Pod): ObjectRef & { readonly kind: "Node" } {
  return { kind: "Node", name: pod.nodeName ?? "" };
}
