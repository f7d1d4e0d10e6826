// The clients, backends and Services between which connections are traced.
import { DNS_ADDRESS } from "../cluster/dns.ts";
import { IMAGE } from "../cluster/node/image.ts";
import { deployment, sleeper } from "../cluster/workloads.ts";
import { namespace } from "./live.ts";

/** Where each pod mounts the folder of `compilePrograms`. */
export const PROGRAMS = "/programs";
export const HOST_PORT = 18080;
export const HOST_NETWORK_PORT = 7070;
export const WEB_ADDRESS = "10.96.0.80";
const UNUSED_ADDRESS = "10.96.0.99";
export const UNUSED_ADDRESSES = [UNUSED_ADDRESS, "fd00:96::99", "10.244.0.222"];

const ndots = (value) => [{ name: "ndots", value: String(value) }];
const PAY_DOMAIN = "pay.svc.cluster.local";

/** The pods that dial, by `NAMESPACE/NAME`, each with its node and the rest of its spec. */
export const CLIENTS = {
  "shop/plain": ["n1"],
  "pay/neighbour": ["n2"],
  "ops/stranger": ["n2"],
  "shop/node-dns": ["n2", { dnsPolicy: "Default" }],
  "ops/host": ["n1", { hostNetwork: true }],
  "shop/host-with-dns": ["n2", { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" }],
  "ops/own-dns": [
    "n1",
    { dnsPolicy: "None", dnsConfig: { nameservers: [DNS_ADDRESS], searches: [PAY_DOMAIN], options: ndots(2) } },
  ],
  "pay/no-search": ["n1", { dnsPolicy: "None", dnsConfig: { nameservers: [DNS_ADDRESS] } }],
  "shop/few-dots": ["n2", { dnsConfig: { options: ndots(1) } }],
  "ops/more-search": ["n1", { dnsConfig: { searches: [PAY_DOMAIN] } }],
  "shop/aliased": [
    "n1",
    {
      hostAliases: [
        { ip: WEB_ADDRESS, hostnames: ["legacy.example", "cart"] },
        { ip: UNUSED_ADDRESS, hostnames: ["web.pay"] },
      ],
    },
  ],
};

/** A Deployment that dials too, with a pod on each node. */
export const CLIENT_WORKLOAD = { namespace: "shop", name: "checkout" };
export const POD_COUNT_OF_WORKLOAD = 2;

const HTTP = { name: "http", containerPort: 8080 };
const ECHO = { name: "echo", containerPort: 5353, protocol: "UDP" };
const web = (node, hostname) => ({
  node,
  labels: { app: "web", group: "mixed" },
  listens: "tcp :: 8080 udp :: 5353",
  container: { ports: [HTTP, ECHO] },
  spec: { hostname, subdomain: "peers" },
});

/** Unless it says otherwise, a backend has its name as its label `app`, and listens on the port 8080 that it declares. */
export const BACKENDS = {
  "pay/web-0": web("n1", "web-0"),
  "pay/web-1": web("n2", "web-1"),
  "pay/four": { node: "n2", listens: "tcp 0.0.0.0 8080" },
  "pay/loopback": { node: "n1", labels: { app: "loopback", group: "mixed" }, listens: "tcp 127.0.0.1 8080" },
  "pay/sick": {
    node: "n2",
    container: { readinessProbe: { tcpSocket: { port: 1 }, periodSeconds: 60 } },
    spec: { hostname: "sick", subdomain: "early" },
  },
  "pay/solo": { node: "n2", container: { ports: [{ ...HTTP, hostPort: HOST_PORT }] } },
  "pay/on-host": {
    node: "n1",
    listens: `tcp :: ${HOST_NETWORK_PORT}`,
    container: { ports: [{ name: "http", containerPort: HOST_NETWORK_PORT }] },
    spec: { hostNetwork: true },
  },
  "shop/cart": { node: "n1" },
};

const to = (app, spec = {}) => ({ selector: { app }, ports: [{ port: 80, targetPort: 8080 }], ...spec });
const aliasOf = (externalName) => ({ type: "ExternalName", externalName });
const DUAL = { ipFamilyPolicy: "RequireDualStack" };
const HEADLESS = { clusterIP: "None" };
const MIXED = { selector: { group: "mixed" } };
const TCP_AND_UDP = {
  ports: [
    { name: "http", port: 80, targetPort: "http" },
    { name: "echo", port: 53, targetPort: 5353, protocol: "UDP" },
  ],
};

const SERVICES = {
  "pay/web": to("web", { ...TCP_AND_UDP, clusterIP: WEB_ADDRESS }),
  "pay/six": to("web", { ipFamilies: ["IPv6"] }),
  "pay/dual": to("web", { ...DUAL, ...TCP_AND_UDP }),
  "pay/four-dual": to("four", DUAL),
  "pay/four-six": to("four", { ipFamilies: ["IPv6"] }),
  "pay/loopback": to("loopback"),
  "pay/mixed": to("web", MIXED),
  "pay/sick": to("sick"),
  "pay/vacant": to("nobody"),
  "pay/misdirected": to("web", { ports: [{ port: 80 }] }),
  "pay/on-host": to("on-host", { ...DUAL, ports: [{ port: 80, targetPort: "http" }] }),
  "pay/near": to("solo", { internalTrafficPolicy: "Local" }),
  "pay/peers": to("web", { ...HEADLESS, ...DUAL, ...TCP_AND_UDP }),
  "pay/mixed-peers": to("web", { ...HEADLESS, ...MIXED }),
  "pay/sick-peers": to("sick", HEADLESS),
  "pay/early": to("sick", { ...HEADLESS, publishNotReadyAddresses: true }),
  "pay/open": to("web", { ...DUAL, ...TCP_AND_UDP, type: "NodePort" }),
  "pay/open-local": to("solo", { ...DUAL, type: "NodePort", externalTrafficPolicy: "Local" }),
  "pay/balanced": to("web", { ...DUAL, type: "LoadBalancer" }),
  "pay/balanced-local": to("solo", { type: "LoadBalancer", externalTrafficPolicy: "Local" }),
  "pay/external": to("web", { externalIPs: ["198.51.100.7"] }),
  "shop/cart": to("cart"),
  // In its own namespace, this one hides the Service of the same name in pay.
  "shop/web": to("cart", { ports: [{ port: 81, targetPort: 8080 }] }),
  "shop/alias": aliasOf(`dual.${PAY_DOMAIN}`),
  "shop/alias-peers": aliasOf(`peers.${PAY_DOMAIN}`),
  "shop/alias-gone": aliasOf(`gone.${PAY_DOMAIN}`),
};

/** No load balancer runs, so the test writes these into the status. kube-proxy then takes them like any others. */
export const LOAD_BALANCER_IPS = {
  balanced: ["198.51.100.20", "2001:db8:ffff::20"],
  "balanced-local": ["198.51.100.21"],
};

function metadataOf(key) {
  const [namespace, name] = key.split("/");
  return { namespace, name };
}

/** `programs` is the folder on the machine. */
export function traceObjects(programs) {
  const running = (container = {}) => ({
    containers: [
      { name: "main", image: IMAGE, volumeMounts: [{ name: "programs", mountPath: PROGRAMS }], ...container },
    ],
    volumes: [{ name: "programs", hostPath: { path: programs } }],
  });
  const clients = Object.entries(CLIENTS).map(([key, [node, spec]]) => {
    const metadata = metadataOf(key);
    return sleeper(metadata.name, node, { ...running(), ...spec }, metadata);
  });
  const backends = Object.entries(BACKENDS).map(([key, backend]) => {
    const metadata = metadataOf(key);
    const { node, labels = { app: metadata.name }, listens = "tcp :: 8080", container, spec } = backend;
    const server = { command: [`${PROGRAMS}/serve`], args: listens.split(" "), ports: [HTTP], ...container };
    return sleeper(metadata.name, node, { ...running(server), ...spec }, { ...metadata, labels });
  });
  const onePerNode = { topologyKey: "kubernetes.io/hostname", labelSelector: { matchLabels: { app: "checkout" } } };
  const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [onePerNode] } };
  return [
    ...["shop", "pay", "ops"].map(namespace),
    ...backends,
    ...clients,
    {
      ...deployment(CLIENT_WORKLOAD.name, POD_COUNT_OF_WORKLOAD, { ...running(), affinity }),
      metadata: CLIENT_WORKLOAD,
    },
    ...Object.entries(SERVICES).map(([key, spec]) => ({
      apiVersion: "v1",
      kind: "Service",
      metadata: metadataOf(key),
      spec,
    })),
  ];
}
