import { corefile, FORWARD, KUBERNETES, server } from "../../support/dns.ts";
import { externalName, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const warning = (reported, says) => ({ on: "db", severity: "warning", reported, says });
const ownedBy = (uid) => ({ meta: { ownerReferences: [{ kind: "Service", name: "db", uid }] } });
const args = ["--complete"];
const alias = (target, name = "db") => externalName(name, { externalName: target });
const ledger = service("data/ledger", ["10.96.0.5"]);
const ledgerSlice = slice("data/ledger", ["192.0.2.9"], { manager: "staff" });

describeRule("service-external-name", {
  flags: {
    "a name that no Service has": [
      [alias("ledger.shop.svc.cluster.local"), alias("db.default.svc.cluster.local", "first"), ledger],
      {
        ...warning(["ledger.shop.svc.cluster.local"], /set the externalName to ledger\.data\.svc\.cluster\.local/),
        args,
      },
    ],
    "a circle": [[alias("db.default.svc.cluster.local.")], warning(["db.default.svc.cluster.local."], /circle/)],
    "a short name": [[alias("ledger.data"), ledger], { on: "db", severity: "info", says: /as a full name/ }],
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
    "the full name of a Service": [[alias("Ledger.data.svc.cluster.local."), ledger, ledgerSlice], { args }],
    "a name of another cluster, behind a stub zone": [
      [
        alias("ledger.data.svc.cluster.local"),
        ledgerSlice,
        corefile(`${server("kubernetes k8s.example", FORWARD)}cluster.local {\nforward . 192.0.2.53\n}`),
      ],
      { args },
    ],
    "a name that the Corefile rewrites": [
      [
        alias("old.data.svc.cluster.local"),
        ledger,
        ledgerSlice,
        corefile(server("rewrite name old.data.svc.cluster.local ledger.data.svc.cluster.local", KUBERNETES)),
      ],
      { args },
    ],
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
