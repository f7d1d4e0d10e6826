import fc from "fast-check";
import { SEED } from "./arbitraries.ts";

const selector = { app: "web" };
const ports = [{ name: "http", port: 80 }];
const TYPES = {
  ClusterIP: { selector, ports },
  headless: { selector, ports, clusterIP: "None" },
  "headless without a selector": { ports, clusterIP: "None" },
  NodePort: { type: "NodePort", selector, ports },
  LoadBalancer: { type: "LoadBalancer", selector, ports },
  ExternalName: { type: "ExternalName", externalName: "db.example.com" },
};
const POLICIES = [undefined, "SingleStack", "PreferDualStack", "RequireDualStack"];
const SHAPES = Object.values(TYPES).flatMap((spec) => POLICIES.map((ipFamilyPolicy) => ({ ...spec, ipFamilyPolicy })));

/** Every change from one combination of type and IP family policy to another, as [before, after]. */
export const ALL_PAIRS = SHAPES.flatMap((before) => SHAPES.map((after) => [before, after]));

/** Picks one of the values a third of the time, and otherwise nothing. */
const sometimes = (...values) => fc.constantFrom(...Array(values.length * 2).fill(undefined), ...values);

/** Specs that also name families, IPs, node ports and load balancer fields. The nth pair has addresses of its own. */
function detailed(n) {
  const v4 = `10.96.0.${2 + (n % 250)}`;
  const otherV4 = `10.96.1.${n % 250}`;
  const v6 = `fd00:96::${(2 + (n % 250)).toString(16)}`;
  const nodePort = 30_000 + (n % 40) * 2;
  const addresses = sometimes(
    { clusterIP: v4 },
    { clusterIP: otherV4 },
    { clusterIP: v6 },
    { clusterIP: v4, clusterIPs: [v4, v6] },
    { clusterIP: "" },
    { ipFamilies: ["IPv4"] },
    { ipFamilies: ["IPv6"] },
    { ipFamilies: ["IPv4", "IPv6"] },
    { ipFamilies: ["IPv6", "IPv4"] },
  );
  const more = sometimes(
    { ports: [{ name: "http", port: 80, nodePort }] },
    { ports: [{ name: "http", port: 81 }] },
    {
      ports: [
        { name: "other", port: 80, targetPort: "web" },
        { name: "dns", port: 53, protocol: "UDP" },
      ],
    },
    { externalTrafficPolicy: "Local" },
    { externalTrafficPolicy: "Local", healthCheckNodePort: nodePort + 1 },
    { allocateLoadBalancerNodePorts: false },
    { loadBalancerClass: "example.com/own" },
    { externalIPs: ["192.0.2.7"] },
    { selector: { tier: "db" } },
  );
  return fc.tuple(fc.constantFrom(...SHAPES), addresses, more).map((parts) => Object.assign({}, ...parts));
}

export function generatedPairs(count) {
  return Array.from({ length: count }, (_, n) => {
    const [before, after, third] = fc.sample(detailed(n), { seed: SEED + n, numRuns: 3, unbiased: true });
    // Most real changes keep the type.
    return [before, n % 2 === 0 ? after : { ...third, type: before.type, externalName: before.externalName }];
  });
}

export const manifest = (name, spec, namespace) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name, namespace },
  spec,
});
