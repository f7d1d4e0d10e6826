import { NOW, selecting, service, slice, workload } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { byHand, declaring, nodes, targeting } from "../../support/serving.ts";

const LABELS = { app: "shop", part: "frontend" };
const typo = (spec) => targeting(8080, { selector: { app: "shop", part: "server" }, ...spec });
const front = (options, ports = [8080]) => declaring("front", 5, ports, { labels: LABELS, ...options });
const deployment = workload("Deployment", "front", LABELS);
const near = (...more) => [...nodes, typo(), front(), deployment, ...more];
const info = (says) => ({ on: "web", severity: "info", says });
const parked = (kind, options) => workload(kind, "old", { app: "shop", part: "server" }, { replicas: 0, ...options });
const ofDeployment = { meta: { ownerReferences: [{ kind: "Deployment", name: "front" }] } };
const warning = { on: "web", severity: "warning", reported: ["part=server"], computed: ["part=frontend"] };

describeRule("service-selector-unmatched", {
  flags: {
    "a near miss": [near(), { ...warning, says: /the nearest, front, has part=frontend[^]*set part to frontend/ }],
    "a near miss that only a former ReplicaSet matches": [near(parked("ReplicaSet", ofDeployment)), warning],
    "a near miss whose port is only probed": [
      [...nodes, typo(), front({ container: { readinessProbe: { tcpSocket: { port: 8080 } } } }, []), deployment],
      warning,
    ],
    "a near miss without the workloads": [[...nodes, typo(), front()], info(/workloads were not read/)],
    "a headless near miss": [
      [...nodes, typo({ clusterIP: "None", clusterIPs: ["None"] }), front(), deployment],
      info(),
    ],
    "a pod without the port": [[...nodes, typo(), front({}, [9000]), deployment], info()],
    "a pod that is not Ready": [[...nodes, typo(), front({ status: { conditions: [] } }), deployment], info()],
    "a pod that another Service selects": [near(service("other", ["10.96.0.6"], { selector: LABELS })), info()],
    "a pod that another Service lists": [
      near(service("other", ["10.96.0.6"]), slice("other", ["10.244.0.5"], { manager: "staff" })),
      info(),
    ],
    "a pod that lacks a key": [
      [...nodes, typo(), front({ labels: { app: "shop" } }), deployment],
      { ...info(/lacks part/), args: ["--complete"] },
    ],
    "the likest of several pods": [
      [
        ...nodes,
        selecting(),
        declaring("a", 5, [], { labels: { app: "db" } }),
        declaring("b", 6, [], { labels: { app: "wbe" } }),
      ],
      { ...info(/the nearest, b, has app=wbe/), args: ["--complete"] },
    ],
    "a Service whose pods have all finished": [
      [...nodes, selecting(), declaring("done", 5, [], { status: { phase: "Succeeded" } })],
      info(/only pods that have finished or failed, such as done/),
    ],
    "pods that match in another namespace": [
      [...nodes, selecting(), front(), declaring("shop/web", 6, [])],
      {
        ...info(/no pod of namespace default, only pods of shop[^]*does not reach into other namespaces/),
        args: ["--complete"],
      },
    ],
    "a key that every JavaScript object has": [
      [...nodes, selecting({ selector: { app: "shop", constructor: "x" } }), front()],
      { ...info(/the nearest, front, lacks constructor/), args: ["--complete"] },
    ],
    "a new near miss": [
      [...nodes, targeting(8080, typo().spec, { created: NOW }), front(), deployment],
      { ...warning, severity: "info", says: /may still settle/ },
    ],
  },
  accepts: {
    ...Object.fromEntries(
      ["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"].map((kind) => [
        `a ${kind} without pods`,
        near(parked(kind)),
      ]),
    ),
    "one pod of a StatefulSet that is scaled down": [
      ...nodes,
      typo({ selector: { app: "db", "statefulset.kubernetes.io/pod-name": "db-2" } }),
      front(),
      workload("StatefulSet", "db", { app: "db" }),
    ],
    "a Service with a ready hand-written endpoint": near(byHand(["198.51.100.7"])),
    "a global Service of Cilium": [
      ...nodes,
      selecting({}, { annotations: { "service.cilium.io/global": "true" } }),
      front(),
    ],
    "an ExternalName Service": [
      ...nodes,
      front(),
      service("web", [], { type: "ExternalName", externalName: "example.com", selector: { a: "b" } }),
    ],
  },
  skips: { "without pods": [[typo()], { code: "not-in-input" }] },
});
