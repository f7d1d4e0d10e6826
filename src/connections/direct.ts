// Connections that no proxy translates: to a pod's own address, and to the name of a headless Service.
import { type IP, parsedIPs } from "../address/ip.ts";
import { oncePerObject } from "../facts/fact.ts";
import { servicesByNamespace } from "../facts/services/by-name.ts";
import { forwardingsOf } from "../facts/services/forwarding.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { AskedPort } from "../model/trace.ts";
import { isHeadless } from "../replay/apiserver/service-families.ts";
import { selects, targetPortOn } from "../replay/controllers/endpoints.ts";
import { type Pod, podAddresses } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { qualifiedName } from "../resources/reference.ts";
import { flatMap, getOrMake, groupBy, present, unique, uniqueBy } from "../util/collections.ts";
import { quoted } from "../util/words.ts";
import { type Backend, notRunning, podAsBackend, toBackends } from "./arrive.ts";
import { blocks, type Fault, unseen } from "./fault.ts";
import { type Leg, type Port, portOf, usableBy, withStep } from "./leg.ts";
import { portsAsked, stoppedAt, targetNumbers } from "./service/dialled-port.ts";
import { atService, bareEndpoint, endpointStep, readiness } from "./service/for-client.ts";
import { whyNoBackend } from "./service/no-backend.ts";
import { portText, workloadNames } from "./wording.ts";

/** A backend, with the address and the port at which the client dials it. */
interface Dialled {
  readonly backend: Backend;
  readonly port?: Port;
}

/** Backends are followed together as far as they are dialled in one family and at one port. */
type Batch = Pick<Leg, "address" | "port"> & { readonly backends: readonly Backend[] };

function batchesOf(all: readonly Dialled[]): Batch[] {
  return groupBy(
    all,
    ({ backend, port }) => `${backend.ip?.family ?? ""} ${port ? portText(port.number, port.protocol) : ""}`,
  ).map((same) => ({
    address: same[0].backend.ip,
    port: same[0].port,
    backends: same.map(({ backend }) => backend),
  }));
}

function toBatches(leg: Leg, batches: readonly Batch[], cluster: Snapshot): Leg[] {
  const usable = usableBy(leg.client, present(batches.map(({ address }) => address)));
  const dialled = batches.filter(({ address }) => !address || usable.includes(address));
  return flatMap(dialled, ({ address, port, backends }) => toBackends({ ...leg, address, port }, backends, cluster));
}

const batchesByQuestion = oncePerObject<object, Map<string, Batch[]>>(() => new Map());

/** Takes a leg to each address of these pods or, with `only`, to that one. */
export function toPods(leg: Leg, pods: readonly Pod[], asked: AskedPort, cluster: Snapshot, only?: IP): Leg[] {
  const batches = getOrMake(batchesByQuestion(pods, cluster), JSON.stringify([asked, only]), () =>
    batchesOf(flatMap(pods, (pod) => dialledIn(pod, asked, cluster, only))),
  );
  return toBatches(leg, batches, cluster);
}

function dialledIn(pod: Pod, asked: AskedPort, cluster: Snapshot, only?: IP): Dialled[] {
  const ips = only ? [only] : parsedIPs(podAddresses(pod));
  const ports = podPortsAsked(pod, asked);
  const fault = ips.length === 0 ? notRunning(pod, cluster) : ports.length === 0 && withoutNamedPort(pod, asked);
  if (fault) return [{ backend: { pod, atPort: { values: ["none"], faults: [fault] } } }];
  return flatMap(ips, (ip) =>
    (ports.length > 0 ? ports : [undefined]).map((port) => ({
      backend: withSlip(podAsBackend(pod, ip, port, cluster), port, () => servicesOf(pod, cluster)),
      port,
    })),
  );
}

function podPortsAsked({ ports }: Pod, asked: AskedPort): Port[] {
  const given = portOf(asked);
  if (given) return [given];
  const { name, protocol } = asked;
  const declared = ports.declared
    .filter((each) => (name === undefined ? !each.isOfMeshProxy : each.name === name))
    .filter((each) => each.protocol === (protocol ?? each.protocol))
    .flatMap((each) => (each.number === undefined ? [] : { number: each.number, protocol: each.protocol }));
  return uniqueBy(declared, (port) => portText(port.number, port.protocol));
}

function withoutNamedPort(pod: Pod, { name }: AskedPort): Fault | undefined {
  if (name === undefined) return undefined;
  const because = `${workloadNames([pod])} has no port named ${quoted(name)}`;
  return blocks("target-ports", { because, remedy: "Give the port by its number." });
}

function servicesOf(pod: Pod, cluster: Snapshot): Service[] {
  return (servicesByNamespace(cluster).get(pod.namespace) ?? []).filter((service) => selects(service, pod));
}

/** People dial a Service's port at its pod, which has only the target port. */
function withSlip(backend: Backend, port: Port | undefined, services: () => readonly Service[]): Backend {
  const { pod, atPort } = backend;
  const fault = atPort.faults?.find((each) => each !== undefined);
  if (!pod || !port || (fault ? fault.link !== "target-ports" : atPort.isListening)) return backend;
  const { declared, probed, configured } = pod.ports;
  const isDeclared = declared.some(({ number }) => number === port.number);
  if (isDeclared || probed.includes(port.number) || configured.includes(port.number)) return backend;

  const mappings = services().flatMap((service) =>
    service.ports.map((own) => ({ service, own, target: targetPortOn(pod, own, true) })),
  );
  const slip = mappings.find(({ own }) => own.port === port.number && own.protocol === port.protocol);
  if (slip?.target === undefined || mappings.some(({ target }) => target === port.number)) return backend;
  const name = `Service ${qualifiedName(slip.service)}`;
  const why = isHeadless(slip.service)
    ? `${name} is headless, so nothing turns its port ${port.number} into the target port ${slip.target}`
    : `${port.number} is the port of ${name}, and its pods take that at the target port ${slip.target}`;
  const explained = {
    ...(fault ?? { link: "target-ports", effect: "doubt" }),
    because: fault?.effect === "blocks" ? `${fault.because}; ${why}` : why,
    remedy: `Dial port ${slip.target}.${fault?.effect === "blocks" ? "" : " --exec shows which ports are open."}`,
    kubectl: undefined,
  } as const;
  return { ...backend, atPort: { ...atPort, faults: [explained] } };
}

/** Takes a leg to the endpoints of a headless Service or, with `only`, to those that DNS has answered with. */
export function toHeadless(
  start: Leg,
  service: Service,
  asked: AskedPort,
  cluster: Snapshot,
  only?: readonly IP[],
): Leg[] {
  const all = forwardingsOf(service, cluster);
  if ("code" in all) return [stoppedAt(start, service, atService(service, unseen("backends", all.reason), cluster))];
  const forwardings = all.filter(({ port }) => port === undefined);
  const wanted = only && new Set(only.map(({ text }) => text));
  const deliveries = forwardings
    .flatMap((forwarding) => forwarding.targets.map((target) => ({ service, forwarding, target })))
    .filter(({ target }) => wanted?.has(target.address.ip?.text ?? "") ?? true);
  const [first] = forwardings;
  if (!first || deliveries.length === 0) {
    const hasOthers = !first || first.targets.length > 0;
    const fault = hasOthers ? unseen("backends", NOT_AN_ENDPOINT) : whyNoBackend(first, service, cluster);
    return [stoppedAt(start, service, atService(service, fault, cluster))];
  }

  const batches = getOrMake(batchesByQuestion(service, cluster), JSON.stringify([asked, only]), () => {
    const ports = headlessPortsAsked(service, asked, cluster);
    const dialled = deliveries.flatMap((delivery) =>
      (ports.length > 0 ? ports : [undefined]).map((port): Dialled => {
        const { pod, address } = delivery.target;
        if (!pod || !address.ip) return { backend: { ...bareEndpoint(delivery, cluster), port }, port };
        const backend = withSlip(podAsBackend(pod, address.ip, port, cluster), port, () => [service]);
        return { backend: { ...backend, atService: endpointStep(delivery, cluster) }, port };
      }),
    );
    return batchesOf(dialled);
  });
  const value = `${qualifiedName(service)} is headless, ${readiness(service, first.targets, cluster)}`;
  const hasNoSuchName = asked.name !== undefined && portsAsked({ service, entrance: "ClusterIP" }, asked).length === 0;
  const because = `Service ${qualifiedName(service)} has no port named ${quoted(asked.name ?? "")}`;
  const fault = hasNoSuchName ? blocks("addresses", { because, remedy: "Give the port by its number." }) : undefined;
  const leg = withStep({ ...start, service }, "service", { values: [value], objects: [service], faults: [fault] });
  return toBatches(leg, batches, cluster);
}

const NOT_AN_ENDPOINT = "its endpoints do not show the address that DNS answers with";

/** A number is dialled as it is. A client that is given none has to find the target ports. */
function headlessPortsAsked(service: Service, asked: AskedPort, cluster: Snapshot): Port[] {
  const given = portOf(asked);
  if (given) return [given];
  return portsAsked({ service, entrance: "headless name" }, asked).flatMap((port) =>
    unique(targetNumbers(service, port, cluster)).flatMap((number) =>
      number === undefined ? [] : { number, protocol: port.protocol },
    ),
  );
}
