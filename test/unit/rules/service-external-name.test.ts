import { externalName, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const warning = (reported, says) => ({ on: "db", severity: "warning", reported, says });
const ownedBy = (uid) => ({ meta: { ownerReferences: [{ kind: "Service", name: "db", uid }] } });

describeRule("service-external-name", {
  flags: {
    "a kept ClusterIP": [[externalName("db", { clusterIP: "10.96.0.5" })], warning(["10.96.0.5"])],
    "kept families": [[externalName("db", { ipFamilies: ["IPv4"] })], warning(["IPv4"])],
    "an address in the controller's slice": [
      [externalName("db", { selector: { app: "db" } }), slice("db", ["10.244.0.5"])],
      warning(["10.244.0.5"], /Remove the selector[^]*kubectl delete endpointslice db-x1 -n default/),
    ],
    "a mirrored leftover": [
      [externalName("db"), slice("db", ["10.244.0.5"], { manager: "endpointslicemirroring-controller.k8s.io" })],
      warning(["10.244.0.5"]),
    ],
  },
  accepts: {
    "a selector, ports and an empty slice": [
      externalName("db", { selector: { app: "db" }, externalName: "192.0.2.1" }),
      slice("db", []),
    ],
    "another manager's slice": [externalName("db"), slice("db", ["10.244.0.5"], { manager: "mesh.example.com" })],
    "a slice of an earlier Service of that name": [
      externalName("db", {}, { meta: { uid: "new" } }),
      slice("db", ["10.244.0.5"], ownedBy("old")),
    ],
    "externalName on another type": [service("db", ["10.96.0.5"], { externalName: "db.example.com" })],
  },
  skips: {
    "for endpoints without EndpointSlices": [[externalName("db")], { code: "not-in-input", says: /EndpointSlices/ }],
  },
});
