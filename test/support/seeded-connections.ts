// Seeded connections between the objects of trace-cluster.ts, each written for `trace` and for a real client.
import fc from "fast-check";
import { SEED } from "./arbitraries.ts";
import { BACKENDS, CLIENT_WORKLOAD, CLIENTS, HOST_NETWORK_PORT, HOST_PORT, UNUSED_ADDRESSES } from "./trace-cluster.ts";

const CLOSED_PORT = 9;
const oneOf = (values) => fc.constantFrom(...values);
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
const podIPsOf = ({ status }) => status.podIPs.map(({ ip }) => ip);
const ownIPsOf = (pods) => pods.filter(({ spec }) => !spec.hostNetwork).flatMap(podIPsOf);
const clusterIPsOf = ({ spec }) => spec.clusterIPs;
const dashed = (ip) => ip.replaceAll(/[.:]/g, "-");
const isHeadless = ({ spec }) => spec.clusterIP === "None";
const hasClusterIP = (service) => service.spec.clusterIP && !isHeadless(service);
const tcp = (port) => ({ port, protocol: "tcp" });

const WORKLOAD = `deploy/${CLIENT_WORKLOAD.namespace}/${CLIENT_WORKLOAD.name}`;
const POD_CLIENTS = [...Object.keys(CLIENTS).map((key) => `pod/${key}`), WORKLOAD];
/** Ordinary clients come up more often, or most names would fail before there was anything else to judge. */
const ORDINARY_CLIENTS = ["pod/shop/plain", "pod/pay/neighbour", "pod/ops/more-search", WORKLOAD];
const NAME_CLIENTS = [...POD_CLIENTS, ...ORDINARY_CLIENTS, ...ORDINARY_CLIENTS, ...ORDINARY_CLIENTS];
const ADDRESS_CLIENTS = [...POD_CLIENTS, "node/n1", "node/n2"];

const NAME_FORMS = {
  short: (name) => name,
  "with namespace": (name, namespace) => `${name}.${namespace}`,
  ".svc": (name, namespace) => `${name}.${namespace}.svc`,
  full: (name, namespace) => `${name}.${namespace}.svc.cluster.local`,
  "trailing dot": (name, namespace) => `${name}.${namespace}.svc.cluster.local.`,
  "upper case": (name, namespace) => `${name}.${namespace}.svc`.toUpperCase(),
};
const NAME_SLIPS = {
  mistyped: (name, namespace) => `${name}x.${namespace}`,
  "wrong namespace": (name) => `${name}.ops.svc.cluster.local`,
  "dot too early": (name, namespace) => `${name}.${namespace}.svc.`,
  "without .svc": (name, namespace) => `${name}.${namespace}.cluster.local`,
};
const nameForm = weighted([8, oneOf(Object.values(NAME_FORMS))], [1, oneOf(Object.values(NAME_SLIPS))]);

/** One of a Service's ports, mostly as its field `right` has it, and otherwise with one of the usual slips. */
function portOf({ spec }, right) {
  const ports = (spec.ports ?? [{ port: 80, targetPort: 8080, protocol: "TCP" }]).map((each) => ({
    ...each,
    targetPort: typeof each.targetPort === "number" ? each.targetPort : 8080,
  }));
  const field = weighted([4, fc.constant(right)], [1, oneOf(["port", "targetPort", "nodePort", "closed"])]);
  const isOtherProtocol = weighted([15, fc.constant(false)], [1, fc.constant(true)]);
  return fc.tuple(oneOf(ports), field, isOtherProtocol).map(([port, field, isOtherProtocol]) => ({
    port: port[field] ?? CLOSED_PORT,
    protocol: (port.protocol === "UDP") === isOtherProtocol ? "tcp" : "udp",
  }));
}

const podPort = oneOf([...Array(6).fill(tcp(8080)), tcp(80), tcp(CLOSED_PORT), { port: 5353, protocol: "udp" }]);

/** One in four TCP connections is written as a URL. */
function dialling(clients, hosts, ports) {
  return fc
    .tuple(oneOf(clients), hosts, ports, oneOf([false, false, false, true]))
    .map(([from, host, dialled, isURL]) => {
      const { port, protocol } = dialled;
      const written = host.includes(":") ? `[${host}]` : host;
      const url = `http://${written}${port === 80 ? "" : `:${port}`}/health`;
      const plain = `${written}:${port}${protocol === "udp" ? "/udp" : ""}`;
      return { from, to: isURL && protocol === "tcp" ? url : plain, hosts: [host], port, protocol };
    });
}

const named = (name, namespace) => nameForm.map((write) => write(name, namespace));
const port80 = fc.constant(tcp(80));

// Each of the next three functions gives, for some kinds of connection, how many are made and what they are drawn from.

function kindsByName(services, backends) {
  const toServices = (isWanted, rightPort) =>
    oneOf(services.filter(isWanted)).chain((service) =>
      dialling(NAME_CLIENTS, named(service.metadata.name, service.metadata.namespace), portOf(service, rightPort)),
    );
  const isExternalName = ({ spec }) => spec.type === "ExternalName";
  const webIP = dashed(backends.find(({ metadata }) => metadata.name === "web-0").status.podIP);
  const members = ["web-0.peers", "web-1.peers", "web-2.peers", "sick.early", "web-0.web", `${webIP}.web`];
  const memberName = oneOf(members).chain((name) => named(name, "pay"));
  const podRecords = ownIPsOf(backends).map((ip) => `${dashed(ip)}.pay.pod`);
  const podRecord = oneOf([...podRecords, ...podRecords.map((name) => `${name}.cluster.local`), `${webIP}.gone.pod`]);
  const fewDots = oneOf(["cart", "web.pay", "web.pay.svc", "web.pay.svc.cluster.local"]);
  const aliases = oneOf(["legacy.example", "cart", "web.pay", "web.pay.svc"]);
  return {
    "Service name": [80, toServices(hasClusterIP, "port")],
    "headless name": [24, toServices(isHeadless, "targetPort")],
    ExternalName: [18, toServices(isExternalName, "port")],
    "member of a Service": [16, dialling(NAME_CLIENTS, memberName, podPort)],
    "pod record": [10, dialling(NAME_CLIENTS, podRecord, podPort)],
    // Chance would miss these, so each is made in every way.
    "Local ClusterIP": [4, dialling(ORDINARY_CLIENTS, oneOf(["near.pay"]), port80)],
    "some backends or families": [8, dialling(ORDINARY_CLIENTS, oneOf(["mixed.pay", "four-dual.pay"]), port80)],
    "name in two namespaces": [8, dialling(ORDINARY_CLIENTS, oneOf(["web"]), oneOf([tcp(80), tcp(81)]))],
    "few dots": [4, dialling(["pod/shop/few-dots"], fewDots, port80)],
    "host alias": [4, dialling(["pod/shop/aliased"], aliases, port80)],
  };
}

function kindsByAddress(services, backends, nodes) {
  const nodeIP = oneOf(nodes.flatMap(({ addresses }) => Object.values(addresses)));
  const toServices = (addressesOf) =>
    oneOf(services.filter(hasClusterIP).filter(addressesOf)).chain((service) =>
      dialling(ADDRESS_CLIENTS, oneOf(addressesOf(service)), portOf(service, "port")),
    );
  const outerIPsOf = ({ spec, status }) => spec.externalIPs ?? status.loadBalancer.ingress?.map(({ ip }) => ip);
  const toNodePorts = (policy) =>
    oneOf(services.filter(({ spec }) => spec.externalTrafficPolicy === policy && spec.ports[0].nodePort)).chain(
      (service) => dialling([...ADDRESS_CLIENTS, "outside", "outside"], nodeIP, portOf(service, "nodePort")),
    );
  return {
    ClusterIP: [30, toServices(clusterIPsOf)],
    "load balancer or external IP": [16, toServices(outerIPsOf)],
    "node port": [16, toNodePorts("Cluster")],
    "Local node port": [24, toNodePorts("Local")],
    "pod IP": [16, dialling(ADDRESS_CLIENTS, oneOf(ownIPsOf(backends)), podPort)],
    "port of a node": [12, dialling(ADDRESS_CLIENTS, nodeIP, oneOf([tcp(HOST_PORT), tcp(HOST_NETWORK_PORT)]))],
    "unused address": [4, dialling(ADDRESS_CLIENTS, oneOf(UNUSED_ADDRESSES), port80)],
  };
}

/** An object stands for all its addresses. */
function kindsByObject(services, backends) {
  const toObject = (operand, hosts, ports) =>
    fc.tuple(oneOf(POD_CLIENTS), ports).map(([from, { port, protocol }]) => {
      return { from, to: `${operand}:${port}/${protocol}`, hosts, port, protocol };
    });
  const toService = (service) => {
    const ports = service.spec.ports.map(({ port, protocol }) => ({ port, protocol: protocol.toLowerCase() }));
    return toObject(`service/${keyOf(service)}`, clusterIPsOf(service), oneOf(ports));
  };
  const toPod = (pod) => toObject(`pod/${keyOf(pod)}`, podIPsOf(pod), podPort);
  return {
    "service/NAME": [8, oneOf(services.filter(hasClusterIP)).chain(toService)],
    "pod/NAME": [6, oneOf(backends).chain(toPod)],
  };
}

/**
 * Each connection has the operands `from` and `to`, and the `hosts`, `port` and `protocol` that they stand for. `pods`
 * and `services` are as the apiserver has them, with their addresses and node ports.
 */
export function seededConnections(services, pods, nodes) {
  const backends = pods.filter((pod) => keyOf(pod) in BACKENDS);
  const kinds = {
    ...kindsByName(services, backends),
    ...kindsByAddress(services, backends, nodes),
    ...kindsByObject(services, backends),
  };
  return Object.entries(kinds).flatMap(([kind, [count, connection]], index) => {
    const distinct = fc.uniqueArray(connection, {
      minLength: count,
      maxLength: count,
      selector: ({ from, hosts, port, protocol }) => `${from} ${hosts} ${port} ${protocol}`,
    });
    const [connections] = fc.sample(distinct, { seed: SEED + index, numRuns: 1, unbiased: true });
    return connections.map((each) => ({ kind, ...each }));
  });
}
