import { service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const error = (reported) => ({ on: "web", severity: "error", reported });

describeRule("service-cluster-ip-invalid", {
  flags: {
    "an IP that does not parse": [[service("web", ["10.96.0.300"])], error(["10.96.0.300"])],
    "None beside an IP": [[service("web", ["None", "fd00:96::5"])], error(["None", "fd00:96::5"])],
    "clusterIP that is not the first": [
      [service("web", ["10.96.0.5"], { clusterIP: "10.96.0.6" })],
      error(["10.96.0.6"]),
    ],
    "clusterIPs without clusterIP": [[service("web", ["10.96.0.5"], { clusterIP: "" })], error([])],
  },
  accepts: {
    "a headless Service": [service("web", ["None"])],
    "clusterIP alone, as before dual stack": [service("web", [], { clusterIP: "10.96.0.5" })],
    "two spellings of one IP": [service("web", ["fd00:96::5"], { clusterIP: "FD00:96:0::5" })],
  },
});
