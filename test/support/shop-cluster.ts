// A small, healthy cluster for traces: shop/checkout on both nodes dials pay/payments, whose pods are on n2.
import { cliOn, parseReport } from "./cli.ts";
import { flannelNode, ownedBy, pod, service, serviceCIDR, slice } from "./objects.ts";

export const shopNodes = [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])];

/** A pod of a Deployment that is named as its label `app`. Its IP says which node it is on. */
export function appPod(id, ip, ports = [], options = {}) {
  const app = id.split("/").at(-1).replace(/-\w+$/, "");
  const containers = [
    { name: "main", ports: ports.map((each) => (each.containerPort ? each : { containerPort: each })) },
  ];
  return pod(id, [ip, ...(options.moreIPs ?? [])], {
    on: `n${ip.split(".")[2]}`,
    labels: { app, "pod-template-hash": "abc" },
    meta: ownedBy("ReplicaSet", `${app}-abc`),
    ...options,
    spec: { containers, ...options.spec },
  });
}

/** A Service that selects these pods, with the slice that the controller would write. */
export function served(id, ip, pods, ports, spec = {}, options = {}) {
  const endpoints = pods.map(({ metadata, spec, status }) => ({
    addresses: [status.podIP],
    conditions: { ready: status.conditions.some(({ type, status }) => type === "Ready" && status === "True") },
    nodeName: spec.nodeName,
    targetRef: { kind: "Pod", name: metadata.name },
  }));
  const selector = { app: pods[0].metadata.labels.app };
  const families = ip === "None" && { ipFamilies: ["IPv4"] };
  return [
    service(id, [ip], { selector, ports, ...families, ...spec }, options),
    slice(id, endpoints, {
      ports: ports.map(({ name, targetPort, protocol }) => ({ name, port: targetPort, protocol })),
    }),
  ];
}

export const checkout = [appPod("shop/checkout-a", "10.244.1.10"), appPod("shop/checkout-b", "10.244.2.10")];
export const paymentPods = [
  appPod("pay/payments-a", "10.244.2.20", [8080]),
  appPod("pay/payments-b", "10.244.2.21", [8080]),
];

const dnsPods = [
  appPod("kube-system/coredns-a", "10.244.1.53", [], {
    spec: { containers: [{ name: "coredns", ports: [{ containerPort: 53, protocol: "UDP" }] }] },
  }),
];
const dns = [
  ...dnsPods,
  ...served("kube-system/kube-dns", "10.96.0.10", dnsPods, [{ port: 53, targetPort: 53, protocol: "UDP" }]),
];

export const HTTP = { name: "http", port: 80, targetPort: 8080, protocol: "TCP" };

export function shop({ pods = paymentPods, ports = [HTTP], ip = "10.96.4.7", spec, status, ...rest } = {}) {
  const { nodes = shopNodes, clients = checkout, more = [] } = rest;
  const payments = served("pay/payments", ip, pods, ports, spec, { status });
  return [...nodes, serviceCIDR(["10.96.0.0/16"]), ...dns, ...clients, ...pods, ...payments, ...more];
}

export async function traceOn(objects, from, to, flags = ["--complete"]) {
  const trace = parseReport(await cliOn(objects, ["trace", from, to, "-n", "shop", "-o", "json", ...flags]));
  return { ...trace, hop: (id) => trace.hops.find((hop) => hop.id === id) };
}
