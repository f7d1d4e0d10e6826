import { backend, node, selecting } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const named = (name, n, port = {}) =>
  backend(name, [`10.244.0.${n}`], { spec: { containers: [{ name: "main", ports: [port] }] } });
const byName = selecting({ ports: [{ port: 80, protocol: "TCP", targetPort: "http" }] });
const v4 = backend("a", ["10.244.0.5"]);

describeRule("service-backend-omitted", {
  flags: {
    "a port name that a pod on a virtual node lacks": [
      [byName, named("a", 5), node("n1", [], { labels: { "vcluster.loft.sh/fake-node": "true" } })],
      { on: "web", severity: "warning" },
    ],
    "a sidecar's port before 1.33": [
      [
        byName,
        backend("a", ["10.244.0.5"], {
          spec: { initContainers: [{ restartPolicy: "Always", ports: [{ name: "http" }] }] },
        }),
      ],
      {
        on: "web",
        severity: "warning",
        args: ["--server-version=1.31.4"],
        says: /outside a sidecar[^]*to its number[^]*1.31.4/,
      },
    ],
    "a port name that no pod has": [
      [byName, named("a", 5, { name: "web" })],
      { on: "web", severity: "warning", reported: ["http"], says: /Port 80 has no backend/ },
    ],
    "the name with another protocol": [
      [byName, named("a", 5, { name: "http", protocol: "UDP" })],
      { on: "web", severity: "warning" },
    ],
    "one pod of two as info": [
      [byName, named("a", 5, { name: "http" }), named("b", 6)],
      { on: "web", severity: "info", says: /leaves out b for/ },
    ],
    "an IPv6 Service on IPv4 pods": [
      [selecting({}, {}, ["fd00:96::5"]), v4],
      { on: "web", severity: "warning", reported: ["IPv6"] },
    ],
    "an empty second family as info": [
      [selecting({ ipFamilyPolicy: "PreferDualStack" }, {}, ["10.96.0.5", "fd00:96::5"]), v4],
      { on: "web", severity: "info" },
    ],
  },
  accepts: {
    "a numeric target port": [selecting({ ports: [{ port: 80, targetPort: 8080 }] }), v4],
    "a sidecar's port": [
      byName,
      backend("a", ["10.244.0.5"], {
        spec: { initContainers: [{ restartPolicy: "Always", ports: [{ name: "http" }] }] },
      }),
    ],
    "pods that are not Ready": [
      [byName, backend("a", ["10.244.0.5"], { status: { conditions: [] } })],
      { besides: ["info service-no-ready-backend web"] },
    ],
    "a headless Service from before dual stack": [selecting({ clusterIP: "None" }, {}, []), v4],
  },
});
