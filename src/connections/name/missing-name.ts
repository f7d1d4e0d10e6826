// A name that the cluster does not have: whether it was meant for the cluster, and what was meant.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { servicesByName, servicesByNamespace } from "../../facts/services/by-name.ts";
import { listsOf } from "../../facts/services/offers.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { isInZone, labelsBefore } from "../../replay/dns/names.ts";
import { endpointLabel } from "../../replay/dns/records.ts";
import type { Miss } from "../../replay/dns/reply.ts";
import { Node } from "../../resources/core/node.ts";
import { hostnameOf } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { FaultWording } from "../fault.ts";
import { noneReady, whyNotReady } from "../service/readiness.ts";
import { showsNamespace } from "./directory.ts";
import { clusterDomain, USUAL_DOMAIN } from "./dns-settings.ts";
import { isUsualTopLevelDomain, mayBeTopLevelDomain } from "./public-names.ts";

const machineNames = oncePerSnapshot((cluster) => new Set(cluster.all(Node).map(({ name }) => name.split(".")[0])));

/** The Service that a name would stand for, if it is one of the cluster's. */
export interface Intent {
  /** `sure`: no server outside the cluster would have it. `likely`: one could. `possible`: it may well be public. */
  readonly certainty: "sure" | "likely" | "possible";
  /** Unset where the name has no such part. */
  readonly name?: string;
  readonly namespace?: string;
  /** Set if it stands for one endpoint of that Service. */
  readonly hostname?: string;
  /** The Services that it names, or nearly names. */
  readonly near: readonly Service[];
}

/** Undefined for a name that belongs outside the cluster. `home` is the client's namespace, if it has one. */
export function intentOf(host: string, home: string | undefined, cluster: Snapshot): Intent | undefined {
  const about = (certainty: Intent["certainty"], name?: string, namespace?: string): Intent => {
    const near = name === undefined ? [] : nearServices(name, namespace, cluster);
    // A StatefulSet's pod, such as db-0, has a name only below its Service.
    const setName = near.length === 0 ? /^(.+)-\d+$/.exec(name ?? "")?.[1] : undefined;
    const ofSet = setName === undefined ? [] : nearServices(setName, namespace, cluster).filter(isHeadless);
    return { certainty, name, namespace, ...(ofSet.length > 0 ? { near: ofSet, hostname: name } : { near }) };
  };
  const domain = [clusterDomain(cluster), USUAL_DOMAIN].find((each) => isInZone(host, each));
  const labels = labelsBefore(domain ?? "", host).reverse();
  const [last = "", second, third] = labels;
  if (last === "svc" && second !== undefined) {
    return third === undefined ? about("sure", second, home) : about("sure", third, second);
  }
  if (last === "pod" && third !== undefined) return about("sure");
  if (domain !== undefined) return about("sure", second ?? last, second === undefined ? home : last);
  if (second === undefined) {
    // A node's search domains usually hold the names of machines, and Google's hold its metadata server.
    const isOfNetwork = machineNames(cluster).has(last) || last === "metadata";
    return isOfNetwork ? undefined : about("likely", last, home);
  }
  const misspelt = misspeltName(host, cluster);
  if (misspelt) return misspelt;
  if (labels.length > 3 || (isUsualTopLevelDomain(last) && !showsNamespace(last, cluster))) return undefined;

  const intent = about("likely", second, last);
  const mayBePublic = mayBeTopLevelDomain(last);
  if (showsNamespace(last, cluster)) {
    if (!mayBePublic || cluster.get(Service, second, last)) return intent;
    if (third !== undefined) return undefined;
    return intent.near.length > 0 ? intent : { ...intent, certainty: "possible" };
  }
  // As in db-0.db, for a pod behind a Service. If that is in another namespace, the name lacks a part.
  const isAtHome = home !== undefined && cluster.get(Service, last, home) !== undefined;
  if (third === undefined && (isAtHome || (!mayBePublic && servicesByName(cluster).has(last)))) {
    return { ...about("likely", last, home), hostname: second };
  }
  if (mayBePublic || (third !== undefined && intent.near.length === 0)) return undefined;
  const isMistyped = intent.near.some(({ namespace }) => isOneTypoAway(namespace, last));
  return isMistyped ? intent : { ...intent, certainty: "possible" };
}

/** A name that starts like that of a Service which exists, but has its parts swapped or ends wrongly. */
function misspeltName(host: string, cluster: Snapshot): Intent | undefined {
  const [first = "", second = "", ...rest] = host.split(".");
  const about = (certainty: Intent["certainty"], service: Service): Intent => ({
    certainty,
    name: service.name,
    namespace: service.namespace,
    near: [service],
  });
  const service = cluster.get(Service, first, second);
  if (!service) {
    const swapped = rest.length === 0 && !mayBeTopLevelDomain(second) && cluster.get(Service, second, first);
    return swapped ? about("likely", swapped) : undefined;
  }
  const ending = rest.join(".");
  const right = `svc.${clusterDomain(cluster)}`;
  if (ending === "") return undefined;
  const isNearlyRight =
    ["scv", "svc.local"].includes(ending) || right.startsWith(`${ending}.`) || isOneTypoAway(ending, right);
  if (isNearlyRight) return about("likely", service);
  // Another cluster can have such a name, and a server outside can know it.
  return rest[0] === "svc" || ending === "local" ? about("possible", service) : undefined;
}

/** That very Service; or else those of its name elsewhere; or else those of the namespace with nearly its name. */
function nearServices(name: string, namespace: string | undefined, cluster: Snapshot): readonly Service[] {
  const namesakes = servicesByName(cluster).get(name) ?? [];
  const closest =
    namesakes.find((each) => each.namespace === namespace) ??
    namesakes.find((each) => isOneTypoAway(each.namespace, namespace ?? ""));
  if (namesakes.length > 0) return closest ? [closest] : namesakes;
  const neighbours = servicesByNamespace(cluster).get(namespace ?? "") ?? [];
  const mistyped = neighbours.filter((each) => isOneTypoAway(each.name, name));
  // Charts put the release's name before a Service's own, and a role after it.
  const longer = neighbours.filter((each) => `-${each.name}-`.includes(`-${name}-`));
  return mistyped.length > 0 ? mistyped : longer;
}

/** Whether one letter was added, dropped or changed, or two were swapped. Very short words are all that close. */
function isOneTypoAway(a: string, b: string): boolean {
  if (a === b || Math.max(a.length, b.length) < 4) return false;
  let start = 0;
  while (a[start] === b[start]) start++;
  const [restOfA, restOfB] = [a.slice(start + 1), b.slice(start + 1)];
  const isSwap = a[start] === restOfB[0] && b[start] === restOfA[0] && restOfA.slice(1) === restOfB.slice(1);
  return isSwap || restOfA === restOfB || restOfA === b.slice(start) || restOfB === a.slice(start);
}

export function fullNameOf({ name, namespace }: Service, cluster: Snapshot): string {
  return `${name}.${namespace}.svc.${clusterDomain(cluster)}`;
}

/** Says why no Service has the name. `spell` gives the name by which this client would find a Service. */
export function withoutService(intent: Intent, spell: (service: Service) => string): FaultWording {
  const { name, namespace, hostname, near } = intent;
  if (name === undefined || namespace === undefined) {
    return { because: "no Service has that name", remedy: "Use a name of the form SERVICE.NAMESPACE." };
  }
  const [first] = near;
  if (first?.name === name && first.namespace === namespace) {
    return { because: `that is not a name of Service ${qualifiedName(first)}`, remedy: `Use ${spell(first)}.` };
  }
  const lacks = `namespace ${namespace} has no Service ${name}`;
  const restsOn = { absenceOf: Service, what: `Service ${namespace}/${name}` };
  if (!first) {
    const remedy = `Create Service ${name} in namespace ${namespace}, or correct the name.`;
    return { because: lacks, remedy, kubectl: [["get", "services", "-n", namespace]], restsOn };
  }
  const other =
    first.name === name
      ? `${listed(near.map((each) => each.namespace))} ${near.length === 1 ? "has" : "have"} one`
      : `${first.namespace === namespace ? "it" : first.namespace} has ${listed(near.map((each) => each.name))}`;
  const remedy = `If ${qualifiedName(first)} is meant, dial ${hostname === undefined ? "" : `${hostname}.`}${spell(first)}.`;
  return { because: `${lacks}, but ${other}`, remedy, restsOn };
}

/** For a name whose Service exists, or that the Corefile keeps from resolving. Undefined for any other. */
export function missWording(miss: Miss, cluster: Snapshot): FaultWording | undefined {
  switch (miss.type) {
    case "no record":
    case "no Service":
      return undefined;
    case "Corefile":
      return {
        because: `the Corefile ${miss.clause}`,
        remedy: "If the name should resolve, change that in the Corefile.",
      };
    case "alias of an IP":
      return {
        because: `the externalName of ${qualifiedName(miss.service)} is an IP, and DNS takes only a name there`,
        remedy: "Dial the IP itself, or use a Service without a selector and an EndpointSlice that lists the IP.",
      };
    case "alias loop":
      return {
        because: `the externalName of ${qualifiedName(miss.service)} leads round in a circle`,
        remedy: "Set it to a name that has addresses.",
        kubectl: [kubectl("edit", miss.service)],
      };
    case "no endpoint":
      return miss.hostname === undefined
        ? withoutReadyEndpoint(miss.service, cluster)
        : withoutHostname(miss.service, miss.hostname, cluster);
  }
}

function withoutReadyEndpoint(service: Service, cluster: Snapshot): FaultWording {
  const lead = `${qualifiedName(service)} ${isHeadless(service) ? "is headless, so it has" : "has"} a name only while it has a ready endpoint`;
  const pods = service.selector ? selectedPods(service, cluster) : [];
  const unready = pods.length > 0 && !pods.some(({ isReady }) => isReady) ? noneReady(service, cluster) : undefined;
  if (unready) return { because: `${lead}, and ${unready.because}`, remedy: unready.remedy, kubectl: unready.kubectl };
  const command = ["network-inspect", "services", service.name, "-n", service.namespace];
  return { because: `${lead}, and it has none`, remedy: "See why the Service has no endpoint.", kubectl: [command] };
}

function withoutHostname(service: Service, hostname: string, cluster: Snapshot): FaultWording {
  const pods = service.selector ? selectedPods(service, cluster) : [];
  const pod = pods.find((each) => hostnameOf(each) === hostname);
  if (pod && (pod.hostname === undefined || pod.dns.subdomain !== service.name)) {
    return {
      because: `pod ${pod.name} has a name below ${qualifiedName(service)} only if it sets hostname, and the subdomain ${service.name}`,
      remedy: `Set both in the pod's spec. In a StatefulSet, set serviceName to ${service.name}.`,
    };
  }
  if (pod && !pod.isReady) {
    const { because, remedy, kubectl } = whyNotReady(pod, cluster);
    return {
      because: `pod ${pod.name} has that name only while it is ready, and ${because}`,
      remedy: `${remedy} If its peers must find it before then, set publishNotReadyAddresses on the Service.`,
      kubectl,
    };
  }
  const ready = listsOf(service, cluster).flatMap(({ endpoints }) => endpoints.filter(({ isReady }) => isReady));
  const labels = unique(ready.map((endpoint) => endpointLabel(endpoint)));
  return {
    because: `${qualifiedName(service)} has no ready endpoint named ${hostname}${labels.length > 0 ? `, only ${listed(labels)}` : ""}`,
    remedy: "Dial one that exists, or the Service's own name.",
  };
}
