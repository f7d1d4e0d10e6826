import { externalName, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("service-cluster-ip-duplicate", {
  flags: {
    "every holder, across namespaces and spellings": [
      [service("web", ["10.96.0.5", "fd00:96::5"]), service("shop/api", ["FD00:96:0::5"])],
      { on: ["web", "shop/api"], severity: "error", says: /shares fd00:96::5 with shop\/api/ },
    ],
    "a clash in each family": [
      [service("a", ["10.96.0.5", "fd00:96::5"]), service("b", ["10.96.0.5"]), service("c", ["fd00:96::5"])],
      { on: ["a", "b", "c"], severity: "error", says: /10\.96\.0\.5 with default\/b, and fd00:96::5 with default\/c/ },
    ],
    "a clash with a Service outside the scope": [
      [service("kubernetes", ["10.96.0.1"]), service("shop/api", ["10.96.0.1"])],
      { on: "shop/api", severity: "error", args: ["-n", "shop"], says: /Keep default\/kubernetes\./ },
    ],
  },
  accepts: {
    "two headless Services": [service("a", ["None"]), service("b", ["None"])],
    "one Service given twice": [service("web", ["10.96.0.5"]), service("web", ["10.96.0.5"])],
    "an IP that an ExternalName Service has kept": [
      [service("web", ["10.96.0.5"]), externalName("db", { clusterIP: "10.96.0.5" })],
      { besides: ["warning service-external-name db"] },
    ],
  },
});
