// Policies around the connection from shop/checkout to pay/payments, and tables of traces through them.
import assert from "node:assert/strict";
import { configMap } from "./objects.ts";
import { calicoPolicyV3, ciliumPolicy, networkPolicy } from "./policies.ts";
import { shop, traceOn } from "./shop-cluster.ts";

export const IN_PAY = { meta: { namespace: "pay" } };

export const labelled = (matchLabels) => ({ matchLabels });
export const app = (name) => labelled({ app: name });
export const named = (name) => labelled({ "kubernetes.io/metadata.name": name });
export const block = (cidr, ...except) => ({ ipBlock: { cidr, except } });
export const namespace = (name, labels) => ({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels } });

export const CHECKOUT = { namespaceSelector: named("shop"), podSelector: app("checkout") };
export const PAYMENTS = { namespaceSelector: named("pay"), podSelector: app("payments") };
export const TO_DNS = { to: [{ namespaceSelector: named("kube-system") }], ports: [{ port: 53, protocol: "UDP" }] };

/** These isolate all pods of pay for ingress, or all of shop for egress, and have the given rules. */
export const admits = (...ingress) => networkPolicy("in", { podSelector: {}, ingress }, IN_PAY);
export const sends = (...egress) => networkPolicy("out", { podSelector: {}, policyTypes: ["Egress"], egress });
export const ciliumIn = (...ingress) => ciliumPolicy("in", { endpointSelector: {}, ingress }, IN_PAY);
export const ciliumOut = (...egress) => ciliumPolicy("out", { endpointSelector: {}, egress });
export const calicoIn = (...ingress) => calicoPolicyV3("in", { types: ["Ingress"], ingress }, IN_PAY);
export const calicoOut = (...egress) => calicoPolicyV3("out", { types: ["Egress"], egress });

export const ciliumConfig = (settings = {}) =>
  configMap("kube-system/cilium-config", { ipam: "kubernetes", ...settings });

export const calicoObject = (kind, name, spec, metadata = {}) => ({
  apiVersion: "crd.projectcalico.org/v1",
  kind,
  metadata: { name, ...metadata },
  spec,
});

/** All that the hops say, apart from the suggested manifests. */
export function wordsOf({ because, hops }) {
  const ofHop = ({ values, problems }) => [
    ...values,
    ...problems.map((each) => JSON.stringify({ ...each, manifest: 0 })),
  ];
  return [because, ...hops.flatMap(ofHop)].join("\n");
}

/** An `enforcer` of null leaves it to the plugin to tell the engine. The other options are those of `shop`. */
export function situation(more, options = {}) {
  const { from = "deploy/checkout", to = "payments.pay:80", enforcer = "kubernetes", isComplete = true } = options;
  const flags = [...(isComplete ? ["--complete"] : []), ...(enforcer ? ["--enforcer", enforcer] : [])];
  return { objects: shop({ ...options, more: [...more, ...(options.more ?? [])] }), from, to, flags };
}

export function traceThrough(more, options) {
  const { objects, from, to, flags } = situation(more, options);
  return traceOn(objects, from, to, flags);
}

/** A row has the further objects, the state, and then a pattern for what the hops say, or options, or both. */
export function describeTraces(title, common, rows) {
  describe(title, () => {
    for (const [what, [more, state, ...rest]] of Object.entries(rows)) {
      it(`${what}: ${state}`, async () => {
        const pattern = rest.find((each) => each instanceof RegExp);
        const trace = await traceThrough(more, { ...common, ...rest.find((each) => each !== pattern) });
        assert.equal(trace.state, state, wordsOf(trace));
        if (pattern) assert.match(wordsOf(trace), pattern);
      });
    }
  });
}
