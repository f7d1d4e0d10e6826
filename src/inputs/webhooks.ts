// The webhooks and APIServices, and what shows whether the apiserver gets to their Services.
import { isCalledForNewPods, needsNamespaceLabels } from "../connections/webhooks/own-pods.ts";
import { policyObjects } from "../facts/policies/objects.ts";
import { selectedPods } from "../facts/services/selection.ts";
import { allCalls, type Call, isWebhookObject } from "../facts/webhooks.ts";
import { isExternalName, isHeadless } from "../replay/apiserver/service-families.ts";
import { Namespace } from "../resources/core/namespace.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { NetworkPolicy } from "../resources/policies/network-policy.ts";
import { AnyRoute } from "../resources/routes/index.ts";
import { WEBHOOK_KINDS } from "../resources/webhooks/index.ts";
import { unique } from "../util/collections.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { systemPods } from "./pods.ts";
import { policyInputs } from "./policies.ts";
import { backendsReferredTo, type Referred, servicesReferredTo } from "./referred-services.ts";
import { ROUTES_IN_SCOPE } from "./routes.ts";

/** What a trace from the apiserver reads before it starts. A trace that needs them for its port says so itself. */
export const FOR_WEBHOOKS: readonly Input[] = WEBHOOK_KINDS.map((resource) =>
  listInput({
    description: "webhooks and APIServices",
    resource,
    queries: () => [{ resource }],
    onlyAddsEvidence: () => true,
  }),
);

/** The timeouts of several configurations add up, so a run on one of them follows the calls of all. */
function callsIn({ cluster, subjects }: Progress): readonly Call[] {
  return allCalls(cluster).length > 0 && subjects(AnyRoute).some(isWebhookObject) ? allCalls(cluster) : [];
}

const called: Referred = (progress) => callsIn(progress).map(({ to }) => to);

function calledServices(progress: Progress): Service[] {
  return unique(
    called(progress).flatMap(({ namespace, name }) => progress.cluster.get(Service, name, namespace) ?? []),
  );
}

const services = servicesReferredTo(called, ROUTES_IN_SCOPE);
const backends = backendsReferredTo(called, services);

const policies = policyInputs(
  (progress) => {
    const namespaces = calledServices(progress).map(({ namespace }) => namespace);
    // A run that has listed all policies would otherwise ask again for those of each namespace.
    return namespaces.length > 0 && progress.cluster.coversAllNamespaces(NetworkPolicy) ? [undefined] : namespaces;
  },
  [services],
);

const apiServerPods = listInput({
  description: "pods of the apiserver, if a call depends on where it runs or on its flags",
  resource: Pod,
  after: policies.filter(({ after }) => after.includes(services)),
  queries(progress) {
    const { cluster } = progress;
    const dependsOnAPIServer = (service: Service): boolean =>
      isHeadless(service) || isExternalName(service) || service.isInternallyLocal || policyObjects(cluster).length > 0;
    const isWanted = calledServices(progress).some(dependsOnAPIServer);
    return isWanted ? systemPods(cluster, ["component"], ["kube-apiserver"]) : [];
  },
});

const ownNamespaces = listInput({
  description: "the namespace of a webhook that is down, and may block its own pods",
  resource: Namespace,
  after: backends,
  onlyAddsEvidence: () => true,
  queries(progress) {
    const { cluster } = progress;
    const inDoubt = callsIn(progress).filter(({ webhook, to }) => {
      const service = cluster.get(Service, to.name, to.namespace);
      if (!webhook || !service || cluster.get(Namespace, to.namespace)) return false;
      const isDown = !selectedPods(service, cluster).some(({ isReady }) => isReady);
      return isDown && isCalledForNewPods(webhook) && needsNamespaceLabels(webhook);
    });
    return unique(inDoubt.map(({ to }) => to.namespace)).map((listedName) => ({ resource: Namespace, listedName }));
  },
});

/** For the rule. A cluster in which nothing calls a Service is asked for none of it. */
export const CALLED_SERVICES: readonly Input[] = [services, ...backends, ...policies, apiServerPods, ownNamespaces];
