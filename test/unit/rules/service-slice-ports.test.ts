import { endpoints, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { byHand } from "../../support/serving.ts";

const web = (ports, ips = ["10.96.0.5"]) => service("web", ips, { ports });
const UNNAMED = [{ port: 80 }];
const NAMED = [{ name: "http", port: 80 }];
const at = (ports, address = "198.51.100.7") => byHand([address], { ports });

describeRule("service-slice-ports", {
  flags: {
    "another name": [
      [web(UNNAMED), at(NAMED)],
      {
        on: "web",
        severity: "error",
        says: /port without a name, but its endpoints have only a TCP port named "http"/,
      },
    ],
    "another protocol": [
      [web([{ port: 53, protocol: "UDP" }]), at([{ port: 53 }])],
      { on: "web", severity: "error", reported: ["53/UDP"] },
    ],
    "one of two ports": [
      [web([...NAMED, { name: "admin", port: 81 }]), at(NAMED)],
      { on: "web", severity: "error", reported: ["admin=81/TCP"] },
    ],
    "Endpoints, where there are no slices": [
      [web(NAMED), endpoints("web", { "198.51.100.7": "x" })],
      { on: "web", severity: "error" },
    ],
    "a port without a number": [
      [web(UNNAMED), at([{ protocol: "TCP" }])],
      { on: "web", severity: "error", says: /have no port with a number[^]*missing or without numbers/ },
    ],
    "a headless Service": [[web(UNNAMED, ["None"]), at(NAMED)], { on: "web", severity: "info" }],
    "an empty slice": [
      [web(UNNAMED), byHand([], { ports: NAMED })],
      { on: "web", severity: "info", says: /nothing has written endpoints/ },
    ],
    "no slice at all": [[web(UNNAMED), slice("other", [])], { on: "web", severity: "info" }],
    "the apiservers' own Service, which must not be given a selector": [
      [service("kubernetes", ["10.96.0.1"]), slice("other", [])],
      { on: "kubernetes", severity: "info", says: /no apiserver has written its address/, args: ["--complete"] },
    ],
  },
  accepts: {
    "another number": [web(NAMED), at([{ name: "http", port: 8080 }])],
    "ports that are spread over slices": [
      web([...NAMED, { name: "admin", port: 81 }]),
      at(NAMED),
      byHand(["198.51.100.8"], { suffix: "x2", ports: [{ name: "admin", port: 81 }] }),
    ],
    "Cilium's placeholder": [web(NAMED), at([{ port: 9999 }], "192.192.192.192")],
  },
  skips: {
    "without slices": [[web(UNNAMED)], { code: "not-in-input" }],
    "with malformed ports": [[web(UNNAMED), at("80")], { code: "failed", says: /malformed/ }],
  },
});
