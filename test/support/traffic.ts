// Seeded Services over a few kinds of real backends, and real connections to them.
import fc from "fast-check";
import { IMAGE } from "../cluster/node/image.ts";
import { sleeper } from "../cluster/workloads.ts";
import { SEED } from "./arbitraries.ts";

const http = (containerPort) => [{ name: "http", containerPort }];
const listensOn = (...addresses) => addresses.map((address) => `busybox httpd -p "${address}"`).join(" && ");

/** Each app has a pod on each of its nodes. `group` is a second label, by which a Service can select several apps. */
export const APPS = {
  any: { nodes: ["n1", "n2"], ports: http(8080), script: listensOn("[::]:8080", "[::]:9090"), group: "a" },
  silent: { nodes: ["n1"], ports: http(8080), script: "true", group: "a" },
  four: { nodes: ["n1", "n2"], ports: http(8080), script: listensOn("0.0.0.0:8080"), group: "b" },
  sick: { nodes: ["n2"], ports: http(8080), script: listensOn("[::]:8080"), isUnready: true, group: "b" },
  loopback: { nodes: ["n1"], ports: http(8080), script: listensOn("127.0.0.1:8080", "[::1]:8080"), group: "c" },
  // The shell works its port out, so that its command line does not give it away.
  misdeclared: { nodes: ["n2"], ports: http(9999), script: listensOn("[::]:$((8079+1))"), group: "c" },
  portless: { nodes: ["n2"], script: listensOn("[::]:9090"), group: "d" },
  pinned: { nodes: ["n1"], ports: http(8080), script: listensOn("$IP:8080"), group: "d" },
};

export function backendContainer({ ports, script, isUnready }) {
  return {
    name: "main",
    image: IMAGE,
    command: ["sh", "-c", `${script} && exec sleep 2147483647`],
    env: [{ name: "IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }],
    ports,
    ...(isUnready && { readinessProbe: { tcpSocket: { port: 1 }, periodSeconds: 60 } }),
  };
}

export const backendPods = () =>
  Object.entries(APPS).flatMap(([app, traits]) =>
    traits.nodes.map((node) =>
      sleeper(
        `${app}-${node}`,
        node,
        { containers: [backendContainer(traits)] },
        { labels: { app, group: traits.group } },
      ),
    ),
  );

const often = (usual, ...others) => fc.constantFrom(usual, usual, ...others);
const app = fc.constantFrom("any", "any", "four", ...Object.keys(APPS));

const handWritten = fc.record({
  app,
  hasRightName: often(true, true, false),
  hasNodeName: often(true, false),
  isReady: often(true, true, false),
  hasDeadAddress: often(false, true),
  families: often(["IPv4", "IPv6"], ["IPv4"]),
});

const plan = fc.record({
  backends: fc.oneof(
    { weight: 5, arbitrary: app.map((name) => ({ selector: { app: name } })) },
    { weight: 2, arbitrary: fc.constantFrom("a", "b", "c", "d").map((group) => ({ selector: { group } })) },
    {
      weight: 2,
      arbitrary: fc.constantFrom("many", "many", "parked", "ayn").map((name) => ({ selector: { app: name } })),
    },
    { weight: 3, arbitrary: handWritten.map((slices) => ({ slices })) },
  ),
  targetPort: fc.constantFrom(8080, 8080, 8080, 8080, "http", "http", 9090, 80, "htpp"),
  secondTargetPort: often(undefined, undefined, undefined, 9090, 8080),
  families: often(["IPv4"], ["IPv6"], ["IPv4", "IPv6"], ["IPv6", "IPv4"]),
  publishNotReadyAddresses: often(false, false, true),
  internalTrafficPolicy: often("Cluster", "Cluster", "Local"),
  externalTrafficPolicy: often(undefined, undefined, undefined, "Cluster", "Local"),
});

/**
 * Gives Services, and the slices of those without a selector. `pods` are the running backends, and `deadAddresses`
 * has an address in a podCIDR for each family.
 */
export function seededServices(count, pods, deadAddresses) {
  return fc.sample(plan, { seed: SEED, numRuns: count }).flatMap((each, index) => {
    const name = `s${index}`;
    const { backends, targetPort, secondTargetPort, families, ...policies } = each;
    const ports = [
      { name: "web", port: 80, targetPort },
      ...(secondTargetPort ? [{ name: "admin", port: 81, targetPort: secondTargetPort }] : []),
    ];
    const spec = {
      ...policies,
      type: policies.externalTrafficPolicy ? "NodePort" : "ClusterIP",
      selector: backends.selector,
      ports,
      ipFamilies: families,
      ipFamilyPolicy: families.length > 1 ? "RequireDualStack" : "SingleStack",
    };
    const slices = (backends.slices?.families ?? []).map((family) =>
      sliceFor(name, ports, family, backends.slices, pods, deadAddresses[family]),
    );
    return [{ apiVersion: "v1", kind: "Service", metadata: { name }, spec }, ...slices];
  });
}

function sliceFor(service, ports, family, { app, hasRightName, hasNodeName, isReady, hasDeadAddress }, pods, dead) {
  const endpoints = pods
    .filter(({ metadata }) => metadata.labels?.app === app)
    .map(({ spec, status }) => ({
      addresses: [status.podIPs.find(({ ip }) => ip.includes(":") === (family === "IPv6")).ip],
      conditions: { ready: isReady },
      nodeName: hasNodeName ? spec.nodeName : undefined,
    }));
  return {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { name: `${service}-${family.toLowerCase()}`, labels: { "kubernetes.io/service-name": service } },
    addressType: family,
    ports: ports.map(({ name, targetPort }) => ({
      name: hasRightName ? name : `other-${name}`,
      port: typeof targetPort === "number" ? targetPort : 8080,
    })),
    endpoints: hasDeadAddress ? [...endpoints, { addresses: [dead] }] : endpoints,
  };
}

/**
 * How often to try one port of a Service. kube-proxy picks a backend at random. Where backends differ there are at most
 * four, and the odds that two clients miss one of those in 30 tries each are 1 in 30 million.
 */
export function triesFor(slices, { metadata }, family, port) {
  const own = slices.filter(
    (slice) =>
      slice.metadata.labels["kubernetes.io/service-name"] === metadata.name &&
      slice.addressType === family &&
      slice.ports?.some(({ name = "" }) => name === (port.name ?? "")),
  );
  const ready = own.flatMap(({ endpoints }) => endpoints ?? []).filter(({ conditions }) => conditions.ready !== false);
  return ready.length > 1 ? 30 : 1;
}

// It stops once it has seen both outcomes. A dropped packet is never a matter of chance, so one timeout is enough too.
const CONNECT = `
  name=$1 ip=$2 port=$3 tries=$4 good=0 bad=0
  while [ $((good + bad)) -lt "$tries" ] && [ $((good * bad)) -eq 0 ]; do
    if error=$(busybox nc -w 4 "$ip" "$port" 2>&1 </dev/null); then good=$((good + 1)); else bad=$((bad + 1)); fi
    case $error in *"timed out"*) break ;; esac
  done
  echo "$name $good $bad"`;

/**
 * Reads lines of a name, an IP, a port and a number of tries, and prints the name with the successes and the failures.
 * It makes few connections at once, because the backends' queues are short.
 */
export const connectCommand = ["busybox", "xargs", "-n4", "-P4", "busybox", "sh", "-c", CONNECT, "sh"];

/** Sums up what `connectCommand` printed as "all", "some" or "none", for each name. */
export function successes(output) {
  const counts = new Map();
  for (const line of output.trim().split("\n")) {
    const [name, good, bad] = line.split(" ");
    const [goodSoFar, badSoFar] = counts.get(name) ?? [0, 0];
    counts.set(name, [goodSoFar + Number(good), badSoFar + Number(bad)]);
  }
  const word = ([good, bad]) => (good === 0 ? "none" : bad === 0 ? "all" : "some");
  return new Map([...counts].map(([name, pair]) => [name, word(pair)]));
}
