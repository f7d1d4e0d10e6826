import fc from "fast-check";

// Generates Services in YAML with the mistakes that people make. A manifest is a tree whose leaves are raw YAML, so that
// a mistake can be one of quoting.

/** The node ports of a batch stay below those that the allocator picks by itself, which start at 30086. */
export const BATCH_SIZE = 42;

const SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges";
const words = (text) => text.split(/\s+/).filter(Boolean);

/** Gives a function that picks one of some values. The same seed gives the same picks. */
function picker(seed) {
  const numbers = fc.sample(fc.nat(), { seed, numRuns: 100, unbiased: true });
  return (values) => values[numbers.pop() % values.length];
}

/** The values that belong to the nth manifest of a batch alone. */
function ownValues(n) {
  const slot = n % BATCH_SIZE;
  return { name: `m${n}`, host: 10 + slot, nodePort: `${30_000 + slot * 2}`, otherNodePort: `${30_001 + slot * 2}` };
}

function soundManifest(own, pick) {
  const http = { name: "http", port: "80", targetPort: pick(["8080", "web"]), protocol: "TCP" };
  const dns = { name: "dns", port: "53", protocol: "UDP", appProtocol: "dns" };
  const selector = { app: "web", tier: "front" };
  const spec = pick([
    { selector, ports: [http] },
    { selector, ports: [http, dns], externalIPs: ["192.0.2.7"], internalTrafficPolicy: "Local" },
    { selector, ports: [http], clusterIP: `10.96.0.${own.host}`, ipFamilyPolicy: "PreferDualStack" },
    { selector, ports: [http], clusterIP: "None", publishNotReadyAddresses: "true", ipFamilies: ["IPv4"] },
    {
      selector,
      ports: [http],
      sessionAffinity: "ClientIP",
      sessionAffinityConfig: { clientIP: { timeoutSeconds: "60" } },
    },
    { type: "NodePort", selector, ports: [{ ...http, nodePort: own.nodePort }, dns] },
    { type: "LoadBalancer", selector, ports: [http], loadBalancerSourceRanges: ["198.51.100.0/24"] },
    { type: "LoadBalancer", selector, ports: [{ ...http, nodePort: own.nodePort }], externalTrafficPolicy: "Local" },
    { type: "LoadBalancer", selector, ports: [http, dns], allocateLoadBalancerNodePorts: "false" },
    { type: "ExternalName", externalName: "db.example.com" },
  ]);
  const annotations = { "example.com/owner": "shop" };
  if (spec.type === "LoadBalancer" && pick([true, false])) annotations[SOURCE_RANGES] = "203.0.113.0/24";
  const metadata = { name: own.name, labels: { app: "web" }, annotations };
  return structuredClone({ apiVersion: "v1", kind: "Service", metadata, spec });
}

function yamlLines(tree) {
  if (Array.isArray(tree))
    return tree.flatMap((item) => yamlLines(item).map((line, index) => (index === 0 ? "- " : "  ") + line));
  if (typeof tree === "string") return [tree];
  return Object.entries(tree).flatMap(([key, value]) =>
    typeof value === "string" ? `${key}: ${value}` : [`${key}:`, ...yamlLines(value).map((line) => `  ${line}`)],
  );
}

/** Each key and list entry, as [its parent, its key]. The Service's name is left out, as the test goes by it. */
function placesIn(tree, metadata = tree.metadata) {
  if (typeof tree === "string") return [];
  return Object.keys(tree)
    .filter((key) => tree !== metadata || key !== "name")
    .flatMap((key) => [[tree, key], ...placesIn(tree[key], metadata)]);
}

const isObject = (value) => typeof value === "object" && !Array.isArray(value);
const fieldsIn = (tree) => placesIn(tree).filter(([parent]) => isObject(parent));
const leavesIn = (tree) => placesIn(tree).filter(([parent, key]) => typeof parent[key] === "string");

const TYPOS = [
  (key) => key.toLowerCase(),
  (key) => key[0].toUpperCase() + key.slice(1),
  (key) => key.replace(/[A-Z]+/g, (capitals) => `_${capitals.toLowerCase()}`),
  (key) => (key.endsWith("s") ? key.slice(0, -1) : `${key}s`),
  (key) => key[0] + key.slice(2),
];

const QUOTING_TRAPS =
  words(`yes No ON off y n true False yEs 1 1.0 1.10 1.2.3 .5 1e3 12e4567 0x50 0o17 010 089 1_000 0b11
  +80 80.0 80.5 1:30 2024-01-01 "80" '8080' "true" "yes" "1.0" "" null ~ 8080/TCP 80:8080`);

const BAD_IPS =
  words(`127.0.0.1 0.0.0.0 0.1.2.3 169.254.20.10 224.0.0.5 224.0.1.5 255.255.255.255 192.0.02.50 192.0.2.256
  192.0.2 192.0.2.0/24 192.0.2.7:80 lb.example.com ::1 "::" fe80::1 ff02::1 ff05::1 ::ffff:192.0.2.50 ::ffff:127.0.0.1
  2001:DB8::1 2001:0db8::1 2001:00db8::1 2001:db8::192.0.02.1 2001:db8:: fe80::1%eth0 192.0.2.1,192.0.2.2`);
const BAD_RANGES = words(`203.0.113.7/24 203.0.113.7 203.0.113.0/33 010.0.0.0/8 10.0.0.0/08 0.0.0.0/0 ::/0 2001:DB8::/32
  2001:db8::1/64 ::ffff:10.0.0.0/104 10.0.0.0/8,192.168.0.0/16 10.0.0.0/8, 10.0.0.0/255.0.0.0 "" any`);
const BAD_PORTS = words("0 -1 65535 65536 80800 http");

/** For each path, values that are wrong or only look wrong. */
function doubtfulValues({ name, host, nodePort, otherNodePort }) {
  const nodePorts = [nodePort, otherNodePort, "0", "-1", "70000"];
  return {
    kind: words("service SERVICE Services Servce Svc NodePort"),
    apiVersion: words("V1 apps/v1 core/v1 v1beta1 networking.k8s.io/v1 1"),
    "metadata.name": [`3${name}`, name.toUpperCase(), `${name}.shop`, `${name}_a`, `${name}-`, name.padEnd(64, "x")],
    "metadata.namespace": words("default Default no 2024"),
    "metadata.labels.chart": ["web-1.0+build", "a b", "-a", "a/b", "x".repeat(63), "x".repeat(64)],
    "metadata.labels": [{ "a/b/c": "d" }, { "Example.com/a": "b" }, { "a b": "c" }, { on: "a" }, ["app=web"]],
    "metadata.annotations": [
      { "a/b/c": "d" },
      { "Example.com/a": "b" },
      { "prometheus.io/port": "9090" },
      { "service.kubernetes.io/topology-mode": "Auto", "service.kubernetes.io/topology-aware-hints": "auto" },
      ...[...BAD_RANGES, "10.0.0.0/8, 172.16.0.0/12"].map((range) => ({ [SOURCE_RANGES]: range })),
    ],
    "metadata.finalizers": [["cleanup"], ["example.com/a/b"], ["orphan", "foregroundDeletion"]],
    "metadata.uid": ["0b6f1c1e-5d0c-4c5e-9d57-3f0f6a1c2b3d"],
    "metadata.resourceVersion": ['"7"', "7"],
    "metadata.creationTimestamp": ["null", "2024-01-01", "2024-01-01T00:00:00Z"],
    status: [{ loadBalancer: "{}" }, { loadbalancer: "{}" }, "{}"],
    "spec.type": words("ClusterIP NodePort LoadBalancer ExternalName Nodeport Headless"),
    "spec.selector": [{ matchLabels: { app: "web" } }, "app=web", [{ app: "web" }], { "app name": "web" }, "{}"],
    "spec.clusterIP": [
      ...words("none None 10.97.0.5 10.96.0.0 10.96.0.1 10.96.0.300"),
      ...[`10.96.0.0${host}`, `::ffff:10.96.0.${host}`, `FD00:96::${host}`, `10.96.0.${host}/32`],
    ],
    "spec.clusterIPs": [[`10.96.0.${host}`], ["None"], [`10.96.0.${host}`, `fd00:96::000${host}`]],
    "spec.ipFamilies": [["ipv4"], ["IPv6"], ["IPv4", "IPv4"], ["IPv4", "IPv6"]],
    "spec.ipFamilyPolicy": words("DualStack preferDualStack RequireDualStack"),
    "spec.externalIPs": BAD_IPS.map((ip) => [ip]),
    "spec.loadBalancerIP": BAD_IPS,
    "spec.loadBalancerSourceRanges": [...BAD_RANGES, '" 10.0.0.0/8 "'].map((range) => [range]),
    "spec.loadBalancerClass": ["example.com/own", "my class"],
    "spec.externalName": words(
      "DB.example.com https://db.example.com db.example.com:5432 db.example.com. db..com 192.0.2.7",
    ),
    "spec.externalTrafficPolicy": words("Local local Cluster"),
    "spec.internalTrafficPolicy": words("Local local Node"),
    "spec.trafficDistribution": words("PreferClose PreferSameNode PreferLocal"),
    "spec.sessionAffinity": words("ClientIP clientIP Cookie None"),
    "spec.sessionAffinityConfig": words("0 86400 86401 3h").map((timeoutSeconds) => ({ clientIP: { timeoutSeconds } })),
    "spec.topologyKeys": [["kubernetes.io/hostname"]],
    "spec.healthCheckNodePort": nodePorts,
    "spec.ports.0.nodePort": nodePorts,
    "spec.ports.1.nodePort": nodePorts,
    "spec.ports.0.port": BAD_PORTS,
    "spec.ports.1.port": ["80"],
    "spec.ports.0.targetPort": [...BAD_PORTS, ...words("HTTP http_web a--b a-very-long-port-name")],
    "spec.ports.0.containerPort": ["80"],
    "spec.ports.0.name": words("HTTP http_web dns 80-tcp a-very-long-port-name"),
    "spec.ports.0.protocol": words("tcp HTTP UDP SCTP"),
    "spec.ports.0.appProtocol": words("HTTP http/1.1 kubernetes.io/h2c grpc+tls"),
  };
}

function setValue(tree, path, value) {
  const steps = path.split(".");
  const key = steps.pop();
  const parent = steps.reduce((node, step) => node?.[step], tree);
  if (isObject(parent)) parent[key] = structuredClone(value);
}

/** Each changes a manifest in place. */
const MISTAKES = {
  misspelt(tree, pick) {
    const [parent, key] = pick(fieldsIn(tree));
    const value = parent[key];
    delete parent[key];
    parent[pick(TYPOS)(key)] = value;
  },
  misplaced(tree, pick) {
    const [parent, key] = pick(fieldsIn(tree));
    const value = parent[key];
    delete parent[key];
    const homes = fieldsIn(tree).map(([home]) => home);
    pick(homes)[key] ??= value;
  },
  forgotten(tree, pick) {
    const [parent, key] = pick(fieldsIn(tree));
    delete parent[key];
  },
  unquoted(tree, pick) {
    const [parent, key] = pick(leavesIn(tree));
    parent[key] = pick(QUOTING_TRAPS);
  },
  dashes(tree, pick) {
    // A list as a port's number crashes kubectl, which then leaves the rest of the batch unapplied.
    const [parent, key] = pick(fieldsIn(tree).filter(([, name]) => name !== "port"));
    parent[key] = Array.isArray(parent[key]) ? parent[key][0] : [parent[key]];
  },
  value(tree, pick, own) {
    const [path, values] = pick(Object.entries(doubtfulValues(own)));
    setValue(tree, path, pick(values));
  },
  address(tree, pick, own) {
    const fields = tree.spec?.type === "LoadBalancer" ? ["spec.loadBalancerSourceRanges", "metadata.annotations"] : [];
    const path = pick([...fields, "spec.externalIPs", "spec.clusterIP"]);
    setValue(tree, path, pick(doubtfulValues(own)[path]));
  },
};

/** Wrong values come up more often than the rest, because there are so many of them. */
const MISTAKE_NAMES = [...Object.keys(MISTAKES), "indented", "unquoted", "address", "value", "value", "value", "value"];

function withLineShifted(lines, pick) {
  const index = pick([...lines.keys()]);
  return lines.with(index, pick([`  ${lines[index]}`, lines[index].replace(/^ {2}/, "")]));
}

/** The nth case for a seed: a sound manifest, and the same one with one or two mistakes. */
export function mistakenManifest(seed, n) {
  const pick = picker(seed + n);
  const own = ownValues(n);
  const tree = soundManifest(own, pick);
  const sound = yamlLines(tree);
  const mistakes = Array.from({ length: pick([1, 1, 1, 2]) }, () => pick(MISTAKE_NAMES));
  for (const name of mistakes) MISTAKES[name]?.(tree, pick, own);
  const mistaken = mistakes.includes("indented") ? withLineShifted(yamlLines(tree), pick) : yamlLines(tree);
  return { name: own.name, sound: `${sound.join("\n")}\n`, mistaken: `${mistaken.join("\n")}\n` };
}
