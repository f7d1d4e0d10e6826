import { service } from "../../support/objects.ts";
import { adminPolicy, calicoPolicy, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import { appPod, bareCluster, only, withApp } from "../../support/policy-rules.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "policy-service-port";
const on = (enforcer) => ({ args: only(ID, enforcer) });
const warns = (enforcer, policy = "shop/p") => ({
  on: policy,
  severity: "warning",
  reported: ["80"],
  computed: ["8080"],
  says: /port 80 of Service shop\/api[^]*change port 80 to 8080/,
  ...on(enforcer),
});

const cluster = ({ targetPort = 8080, ports = [], ip = "10.96.0.20" } = {}) => [
  ...bareCluster,
  appPod("shop/web", 21),
  appPod("shop/job", 23),
  appPod("shop/api", 22, { ports: [{ name: "http", containerPort: 8080 }, ...ports] }),
  service("shop/api", [ip], { selector: { app: "api" }, ports: [{ port: 80, protocol: "TCP", targetPort }] }),
];
const at = (...numbers) => numbers.map((port) => ({ port }));
const from = (app, ...ports) => ({ from: [{ podSelector: withApp(app) }], ports: at(...ports) });
const ingress = (rules, name = "p") => networkPolicy(name, { podSelector: withApp("api"), ingress: rules });
const egress = (to, port) => networkPolicy("p", { podSelector: withApp("web"), egress: [{ to, ports: at(port) }] });
const toAPI = [{ podSelector: withApp("api") }];
const ofCalico = (port) =>
  calicoPolicy("p", {
    selector: "app == 'api'",
    types: ["Ingress"],
    ingress: [{ action: "Allow", protocol: "TCP", destination: { ports: [port] } }],
  });
const ofCilium = (port) =>
  ciliumPolicy("p", {
    endpointSelector: withApp("api"),
    ingress: [{ fromEndpoints: [{}], toPorts: [{ ports: at(port) }] }],
  });
const toService = (port) =>
  ciliumPolicy("p", {
    endpointSelector: withApp("web"),
    egress: [
      { toServices: [{ k8sService: { serviceName: "api", namespace: "shop" } }], toPorts: [{ ports: at(port) }] },
    ],
  });
const everyPod = [{ namespaces: {} }];
const ofAdmin = (port) =>
  adminPolicy("p", {
    priority: 1,
    subject: { namespaces: {} },
    ingress: [
      { action: "Allow", from: everyPod, ports: [{ portNumber: { protocol: "TCP", port } }] },
      { action: "Deny", from: everyPod },
    ],
  });

describeRule(ID, {
  flags: {
    "an ingress rule": [[...cluster(), ingress([from("web", 80)])], warns()],
    "an egress rule": [[...cluster(), egress(toAPI, 80)], warns()],
    "a target port with a name": [[...cluster({ targetPort: "http" }), ingress([from("web", 80)])], warns()],
    "a target port that only others may reach": [
      [...cluster(), ingress([from("web", 80), from("job", 8080)])],
      warns(),
    ],
    "an admin's rule": [[...cluster(), ofAdmin(80)], warns("kubernetes", "p")],
    "Calico's rule": [[...cluster(), ofCalico(80)], warns("calico")],
    "Cilium's rule": [[...cluster(), ofCilium("80")], warns("cilium")],
    "Cilium's rule that names the Service": [[...cluster(), toService("80")], warns("cilium")],
  },
  accepts: {
    "a rule that names the Service and its target port": [[...cluster(), toService("8080")], on("cilium")],
    "both numbers": [[...cluster(), ingress([from("web", 80, 8080)])], on()],
    "the target port by its name in another policy": [
      [...cluster(), ingress([from("web", 80)]), ingress([from("web", "http")], "q")],
      on(),
    ],
    "pods that declare the number too": [
      [...cluster({ ports: [{ containerPort: 80 }] }), ingress([from("web", 80)])],
      on(),
    ],
    "pods that get the number from another Service": [
      [...cluster(), service("shop/plain", ["10.96.0.21"], { selector: { app: "api" } }), ingress([from("web", 80)])],
      on(),
    ],
    "a headless Service": [[...cluster({ ip: "None" }), ingress([from("web", 80)])], on()],
    "egress to anywhere": [[...cluster(), egress([], 80)], on()],
    "egress to all pods": [[...cluster(), egress([{ namespaceSelector: {} }], 80)], on()],
    "a policy that nothing enforces": [[...cluster(), ingress([from("web", 80)])], on("none")],
    "Calico's target port": [[...cluster(), ofCalico(8080)], on("calico")],
    "Cilium's target port": [[...cluster(), ofCilium("8080")], on("cilium")],
  },
  skips: {
    "on an unrecognised network": [
      [...cluster(), ingress([from("web", 80)])],
      { code: "unknown-fact", args: [`--rule=${ID}`, "--complete"] },
    ],
  },
});
