// A webhook that has to admit its own pods cannot come back once they are all gone.
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { matchesSelector, requirementsOf } from "../../replay/apiserver/label-selector.ts";
import { Namespace, NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Webhook } from "../../resources/webhooks/admission.ts";
import { covers, requestTo } from "./requests.ts";

const CREATE_POD = requestTo("CREATE", "", "pods");

export function isCalledForNewPods({ rules }: Webhook): boolean {
  return rules.some((rule) => rule.scope !== "Cluster" && covers(rule, CREATE_POD));
}

export function needsNamespaceLabels({ namespaceSelector }: Webhook): boolean {
  return requirementsOf(namespaceSelector).some(({ key }) => key !== NAMESPACE_NAME_LABEL);
}

/** Whether the webhook is called when a pod of its own Service is created. */
export function admitsOwnPods(webhook: Webhook, service: Service, cluster: Snapshot): "yes" | "no" | "maybe" {
  if (!service.selector || !isCalledForNewPods(webhook)) return "no";
  const namespace = cluster.get(Namespace, service.namespace);
  const namespaceLabels = { ...namespace?.labels, [NAMESPACE_NAME_LABEL]: service.namespace };
  const isNamespaceKnown = namespace !== undefined || !needsNamespaceLabels(webhook);
  if (isNamespaceKnown && !matchesSelector(webhook.namespaceSelector, namespaceLabels)) return "no";

  // Without a pod, only the labels that the Service selects by are known.
  const [pod] = selectedPods(service, cluster);
  const podLabels = pod?.labels ?? service.selector;
  const isPodKnown = pod !== undefined || requirementsOf(webhook.objectSelector).every(({ key }) => key in podLabels);
  if (isPodKnown && !matchesSelector(webhook.objectSelector, podLabels)) return "no";
  return isNamespaceKnown && isPodKnown && !webhook.hasMatchConditions ? "yes" : "maybe";
}
