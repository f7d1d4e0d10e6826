import { parsedIPs } from "../../address/ip.ts";
import { isLivePod } from "../../facts/pods/liveness.ts";
import { readyBackends } from "../../facts/services/backends.ts";
import { allNodes } from "../../inputs/nodes.ts";
import { podsOfNamespace } from "../../inputs/pods.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { servesPort, sliceFamilies } from "../../replay/controllers/endpoints.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service, type ServicePort } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { rule } from "../rule.ts";

export const serviceBackendOmitted = rule({
  id: "service-backend-omitted",
  subject: Service,
  summary: "A Service silently leaves out a Ready pod that it selects.",
  docs: {
    fires:
      "A Ready pod that the Service selects has no IP of one of the Service's families, or no container port with " +
      "the name and protocol of a `targetPort`. The controller then leaves it out without any event.",
    severity: "Warning if that leaves a port without any backend in the primary family, otherwise info.",
    quietOn: "Numeric target ports, which need no container port, and Services that select no Ready pod.",
    fix: "Name the container port as the Service does, or make the families of the Service and its pods agree.",
  },
  consults: [podsOfNamespace, allNodes],
  compares: ["ClusterIPs", "pod IPs"],
  check(service, cluster) {
    if (!service.selector) return;
    const gap = cluster.gap(Pod, service.namespace);
    if (gap) return gap;
    const backends = readyBackends(service, cluster);
    // A pod without any IP has a finding of its own.
    const ready = backends.filter((pod) => pod.isReady && isLivePod(pod, cluster) && familiesOf(pod).length > 0);
    const families = isHeadless(service) && service.ipFamilies.length === 0 ? [] : sliceFamilies(service);
    const omissions = [
      ...families.map((family) => lackingFamily(service, family, ready)),
      ...service.ports.map((port) => lackingPort(service, port, ready)),
    ].filter(({ pods }) => pods.length > 0);
    if (omissions.length === 0) return;

    const [primary] = families;
    const reachable = backends.filter((pod) => primary === undefined || familiesOf(pod).includes(primary));
    const unserved = service.ports.filter((port) => !reachable.some((pod) => servesPort(pod, port)));
    const pods = unique(omissions.flatMap((omission) => omission.pods));
    const lacks = unique(omissions.map(({ lack }) => lack));
    const effect =
      unserved.length > 0 ? ` Port ${listed(unserved.map(({ port }) => String(port)))} has no backend.` : "";
    return {
      severity: unserved.length > 0 ? "warning" : "info",
      field: omissions[0]?.field ?? "",
      reported: unique(omissions.map(({ value }) => value)),
      computed: [],
      message: `${qualifiedName(service)} leaves out ${listed(pods.map(({ name }) => name))} for lack of ${listed(lacks)}.${effect}`,
      remedy: unique(omissions.map(({ remedy }) => remedy)).join(" "),
      evidence: unique(
        omissions.map(({ pods, lack }) => `${pods.length} of ${ready.length} Ready selected pods lack ${lack}`),
      ),
      related: pods,
      cause: lacks.join(),
    };
  },
});

interface Omission {
  readonly pods: readonly Pod[];
  readonly field: string;
  readonly value: string;
  readonly lack: string;
  readonly remedy: string;
}

function familiesOf(pod: Pod): string[] {
  return parsedIPs(podAddresses(pod)).map(({ family }) => family);
}

function lackingFamily(service: Service, family: string, ready: readonly Pod[]): Omission {
  return {
    pods: ready.filter((pod) => !familiesOf(pod).includes(family)),
    field: "spec.ipFamilies",
    value: family,
    lack: `an ${family} address`,
    remedy: `Recreate the pods once the CNI gives them ${family}, or recreate ${qualifiedName(service)} with the ipFamilies that they have.`,
  };
}

function lackingPort(service: Service, port: ServicePort, ready: readonly Pod[]): Omission {
  const name = port.targetName ?? "";
  return {
    pods: ready.filter((pod) => !servesPort(pod, port)),
    field: "spec.ports[].targetPort",
    value: name,
    lack: `a ${port.protocol} container port named ${quoted(name)}`,
    remedy: `Give the container port that name and protocol, or set the targetPort of ${qualifiedName(service)} to its number.`,
  };
}
