// The selectors by which pools choose whom they serve.
import type { Snapshot } from "../../model/snapshot.ts";
import { SelectorTooDeep } from "../../replay/policy/calico-selector.ts";
import { labelsOf, matches, type Selector, SelectorFault } from "../../replay/policy/selector.ts";
import { Namespace, NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import type { Labels } from "../../resources/shapes/structures.ts";

export type PoolSelector = Selector | SelectorFault;

/** A selector that does not parse is kept as its fault. */
export function poolSelector(parse: () => Selector): PoolSelector {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SelectorFault) return error;
    throw error;
  }
}

/** Whether the pool's controller would refuse it too. */
export function isMalformed(selector: PoolSelector): selector is SelectorFault {
  return selector instanceof SelectorFault && !(selector instanceof SelectorTooDeep);
}

/** `labels` is undefined for an object that was not read. */
export function picks(selector: PoolSelector, labels: Labels | undefined): boolean | "maybe" {
  if (selector instanceof SelectorFault) return "maybe";
  if (selector.type === "all") return true;
  return labels ? matches(selector, labelsOf(labels)) === true : "maybe";
}

/** A file may lack the label that the apiserver adds. */
export function namespaceLabels(name: string, cluster: Snapshot): Labels | undefined {
  const namespace = cluster.get(Namespace, name);
  return namespace && { ...namespace.labels, [NAMESPACE_NAME_LABEL]: name };
}
