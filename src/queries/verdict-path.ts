// Lays a verdict's faults out along the links of a Service's path, beside what each link holds.
import { parseCIDR } from "../address/cidr.ts";
import { parsedIPs, texts } from "../address/ip.ts";
import type { Fault, Unknown } from "../connections/fault.ts";
import type { Admission } from "../connections/network-policy/admission.ts";
import { declaredPortTexts } from "../connections/port/declared-ports.ts";
import { backendSample, listenerText } from "../connections/port/listening.ts";
import { portText, servicePortText } from "../connections/wording.ts";
import { viewOf, werePodsEntered } from "../facts/pods/views.ts";
import { allEndpoints, handWrittenLists, offersGap } from "../facts/services/offers.ts";
import { podCount, readyReplicas, selectedReplicas } from "../facts/services/replicas.ts";
import { selectedPodsGap } from "../facts/services/selection.ts";
import { serviceDetails } from "../inputs/details.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Link, LinkID, ServingState } from "../model/verdict.ts";
import { isHeadless } from "../replay/apiserver/service-families.ts";
import { pairedPort } from "../replay/kube-proxy/endpoints.ts";
import type { Endpoint } from "../resources/core/endpoint-slice.ts";
import { isFinished } from "../resources/core/pod.ts";
import type { LoadBalancer } from "../resources/core/service-load-balancer.ts";
import { type Service, serviceAddresses, type ServicePort } from "../resources/core/service.ts";
import { labelTexts } from "../resources/metadata.ts";
import { unique } from "../util/collections.ts";
import { counted, listed } from "../util/words.ts";
import { linkStateOf, problemOf } from "./links.ts";

type ServiceLinkID = Exclude<LinkID, "network-policy">;

/** What each link shows of the Service, in the order of the path. */
const VALUES: Record<ServiceLinkID, (service: Service, cluster: Snapshot) => string[]> = {
  addresses,
  policies,
  selector: (service) => [
    service.selector ? labelTexts(service.selector).join() : "none, so Kubernetes picks no pods for it",
  ],
  backends: backendTexts,
  "target-ports": targetPorts,
};

/** How the connections to a Service have fared. */
export interface Followed {
  readonly state: ServingState;
  readonly faults: readonly (Fault | Unknown)[];
  /** Whether any connection could be followed as far as a backend. */
  readonly hasTargets: boolean;
}

export function pathOf(
  service: Service,
  { state, faults, hasTargets }: Followed,
  cluster: Snapshot,
  kubectlFlags: readonly string[],
): Link[] {
  const ids = Object.keys(VALUES) as ServiceLinkID[];
  const isLost = state === "unknown" && (!hasTargets || faults.some(({ effect }) => effect !== "undecided"));
  const endsEarly = state === "fails" || state === "idle" || isLost;
  const lastReached = endsEarly ? ids.findLastIndex((id) => faults.some(({ link }) => link === id)) : Infinity;
  return ids.map((id, index) => {
    const own = faults.filter(({ link }) => link === id);
    return {
      id,
      state: index > lastReached ? "unreached" : linkStateOf(own),
      values: VALUES[id](service, cluster),
      problems: own.map((fault) => problemOf(fault, kubectlFlags)),
    };
  });
}

/** The last link. It is left out where no connection gets to a pod, or the input does not show the policies. */
export function policyLinks(admission: Admission | undefined, kubectlFlags: readonly string[]): Link[] {
  if (!admission) return [];
  const { values, faults } = admission;
  if (values.length === 0 && faults.length > 0 && faults.every(({ effect }) => effect === "unseen")) return [];
  return [
    {
      id: "network-policy",
      state: linkStateOf(faults),
      values: values.length > 0 ? values : [faults.length > 0 ? "unknown" : "none selects its pods"],
      problems: faults.map((fault) => problemOf(fault, kubectlFlags)),
    },
  ];
}

function addresses(service: Service): string[] {
  const labelled = (label: string, values: readonly (string | number)[]): string[] =>
    values.length > 0 ? [`${label} ${values.join(", ")}`] : [];
  const { loadBalancer, ports, externalIPs } = service;
  return [
    ...(isHeadless(service)
      ? ["headless, so DNS answers with its backends"]
      : labelled("ClusterIP", texts(serviceAddresses(service)))),
    ...labelled("node port", unique(ports.flatMap(({ nodePort }) => nodePort ?? []))),
    ...(loadBalancer ? [`load balancer ${loadBalancer.addresses.join(", ") || "without an address"}`] : []),
    ...(loadBalancer ? admittedClients(loadBalancer) : []),
    ...labelled("external IP", texts(externalIPs)),
  ];
}

/** kube-proxy guards each IP of a load balancer by the field's ranges of that IP's family. It reads no annotation. */
function admittedClients({ sourceRanges, annotatedSourceRanges, virtualIPs }: LoadBalancer): string[] {
  const annotated = annotatedSourceRanges.filter(Boolean).join(", ");
  if (annotated) return [`open to all clients, unless a cloud heeds the annotation that asks for ${annotated}`];
  const ranges = sourceRanges.filter(Boolean);
  if (ranges.length === 0) return [];
  const families = unique(parsedIPs(virtualIPs).map(({ family }) => family));
  if (families.length === 0) return [`its load balancer is asked to admit only clients in ${ranges.join(", ")}`];
  return families.map((family) => {
    const own = ranges.filter((range) => parseCIDR(range)?.family === family);
    return own.length > 0
      ? `${family} only for clients in ${own.join(", ")}`
      : `${family} open to all clients, as no source range is of that family`;
  });
}

function policies(service: Service, cluster: Snapshot): string[] {
  if (isHeadless(service)) return ["none, as no proxy takes part"];
  const name = (isLocal: boolean): string => (isLocal ? "Local" : "Cluster");
  const internal = serviceDetails.gap(cluster) ? "unknown" : name(service.isInternallyLocal);
  const hasExternal = service.type !== "ClusterIP" || service.externalIPs.length > 0;
  return [`internal ${internal}${hasExternal ? `, external ${name(service.isExternallyLocal)}` : ""}`];
}

export function backendTexts(service: Service, cluster: Snapshot): string[] {
  if (service.selector && !selectedPodsGap(service, cluster)) {
    const written = handWrittenLists(service, cluster).flatMap(({ endpoints }) => endpoints);
    return [podsText(service, cluster), ...(written.length > 0 ? [`hand-written: ${endpointsText(written)}`] : [])];
  }
  return [offersGap(service, cluster) ? "unknown" : endpointsText(allEndpoints(service, cluster))];
}

function podsText(service: Service, cluster: Snapshot): string {
  const selected = podCount(selectedReplicas(service, cluster).filter(({ sample }) => !isFinished(sample)));
  if (selected === 0) return "no pod";
  const ready = podCount(readyReplicas(service, cluster).filter(({ sample }) => sample.isReady));
  const others = service.publishesNotReady && ready < selected ? ", but it publishes them all" : "";
  return `${ready} of ${counted(selected, "pod")} ready${others}`;
}

function endpointsText(endpoints: readonly Endpoint[]): string {
  const all = endpoints.map(({ address, isReady }) => (isReady ? address.text : `${address.text} (not ready)`));
  return listed(unique(all)) || "none";
}

function targetPorts(service: Service, cluster: Snapshot): string[] {
  const mappings = service.ports.map((port) => `${servicePortText(port)} -> ${targetOf(port, service, cluster)}`);
  return [
    ...(mappings.length > 0 ? mappings : ["none"]),
    ...declared(service, cluster),
    ...listening(service, cluster),
  ];
}

/** Without a selector, `targetPort` counts for nothing, and the endpoints give the port. */
function targetOf(port: ServicePort, service: Service, cluster: Snapshot): string {
  if (service.selector) return port.targetName ?? String(port.targetNumber ?? port.port);
  const numbers = allEndpoints(service, cluster).flatMap((endpoint) => pairedPort(endpoint, port)?.number ?? []);
  return unique(numbers).join(", ") || "none";
}

function declared(service: Service, cluster: Snapshot): string[] {
  const pods = selectedReplicas(service, cluster).flatMap(({ sample }) => (isFinished(sample) ? [] : sample));
  if (pods.length === 0) return [];
  const all = pods.flatMap(({ ports }) => ports.declared.filter(({ isOfMeshProxy }) => !isOfMeshProxy));
  const named = unique(
    all.map(({ name, number, protocol }) => `${name ? `${name}=` : ""}${portText(number, protocol)}`),
  );
  const declaredTexts = declaredPortTexts(pods);
  const undeclared = (kind: "probed" | "configured"): string =>
    unique(pods.flatMap(({ ports }) => ports[kind]))
      .filter((port) => !declaredTexts.includes(String(port)))
      .join(", ");
  const probed = undeclared("probed");
  const configured = undeclared("configured");
  return [
    `the pods declare ${named.join(", ") || "no port"}${probed && `, and probe ${probed}`}`,
    ...(configured ? [`their arguments or variables name ${configured}`] : []),
  ];
}

function listening(service: Service, cluster: Snapshot): string[] {
  if (!werePodsEntered(cluster))
    return backendSample(service, cluster).length > 0 ? ["--exec would show what they listen on"] : [];
  const views = backendSample(service, cluster).flatMap((pod) => {
    const listeners = viewOf(pod, cluster)?.listeners;
    return listeners && !("code" in listeners) ? [listeners] : [];
  });
  if (views.length === 0) return [];
  const protocols = service.ports.map(({ protocol }) => protocol);
  const sockets = unique(
    views
      .flat()
      .filter(({ protocol }) => protocols.includes(protocol))
      .map(listenerText),
  );
  return [
    `seen listening in ${counted(views.length, "pod")}: ${listed(sockets) || `no ${unique(protocols).join(" or ")} port`}`,
  ];
}
