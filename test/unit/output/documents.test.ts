import assert from "node:assert/strict";
import { addressLookupDocument, lookupsAcrossDocument } from "../../../src/output/documents/address-lookup.ts";
import { addressPlanDocument, addressPlanListDocument } from "../../../src/output/documents/address-plan.ts";
import { explanationDocument } from "../../../src/output/documents/explanation.ts";
import { preflightDocument } from "../../../src/output/documents/preflight.ts";
import { reportDocument, reportListDocument } from "../../../src/output/documents/report.ts";
import { rulesDocument } from "../../../src/output/documents/rule-list.ts";
import { NEW_NODE_PORT } from "../../../src/resources/core/service-spec.ts";

// These inputs have an entry in every list of objects, so that every nested mapping runs.
const object = { kind: "Pod", namespace: "default", name: "web", owner: "Deployment/web" };
const gap = { code: "forbidden", reason: "nodes may not be listed" };
const answer = { source: { context: "prod", server: "https://192.0.2.1" }, asOf: 0, notes: [] };
const finding = { rule: "pod-host-ip", severity: "error", object, commands: [["kubectl"]], related: [object] };
const report = {
  origin: { files: ["dump.json"] },
  scope: { namespace: "default", names: ["web"] },
  asOf: 0,
  inspected: { Pod: 1 },
  findings: [finding],
  skipped: [{ rule: "pod-ip-order", ...gap, objects: { kind: "Pod", count: 1 } }],
  passedOver: [{ kind: "Pod", reason: "finished", count: 1 }],
  unread: [gap],
  hasJudged: true,
  notes: [],
};
const address = { type: "InternalIP", address: "192.0.2.1" };
const explanation = {
  ...answer,
  object,
  steps: [{ id: "type", title: "Type" }],
  backends: [{ pod: "web", ports: [{ port: 80, protocol: "TCP" }], findings: [finding] }],
  whatIf: { addresses: [address], dropped: [address], pods: [{ pod: object, field: "status.hostIP" }] },
  report,
};
const range = { cidr: "10.244.1.0/24", type: "pod", node: "n1" };
const uses = [{ address: "10.244.1.5", object, role: "pod IP", tenure: { since: 0 }, ports: [{ port: 80 }] }];
const lookup = {
  ...answer,
  ports: [80],
  holders: uses,
  formerHolders: uses,
  endpoints: uses,
  ranges: [range],
  unread: [gap],
};
const counts = { IPv4: 1, IPv6: 0, both: 0, none: 0 };
const plan = {
  ...answer,
  ranges: [{ ...range, overlaps: [range] }],
  families: { nodes: counts, podCIDRs: counts, pods: counts, services: counts },
  dualStack: { steps: [{ id: "pods", state: "to-do" }] },
  unread: [gap],
};
const across = (value) => ({
  contexts: ["a", "b"],
  results: [{ context: "a", value, sameClusterAs: "c" }],
  failures: [{ context: "b", reason: "it is down", nextStep: "Try again." }],
  asOf: 0,
});
const planning = {
  plans: across(plan),
  overlaps: [{ cidr: range.cidr, ranges: [{ context: "a", range }] }],
  free: { blocks: [], unknown: [{ context: "b", reason: "it is down" }] },
};
const spec = {
  ports: [{ port: 80, nodePort: NEW_NODE_PORT }],
  selector: { app: "web" },
  healthCheckNodePort: NEW_NODE_PORT,
};
const movements = { kept: [], allocated: ["new"], released: [] };
const preflight = {
  ...answer,
  services: [{ object, before: spec, after: spec, clusterIPs: movements, nodePorts: movements, commands: [] }],
  unread: [{ code: "failed", reason: "it is down" }],
};
const rulePages = [{ id: "pod-host-ip", sections: [{ title: "Fix", text: "Delete the pod." }] }];

/** The keys of these objects are data, such as label names, and not fields. */
const MAPS = ["inspected", "selector"];

/** Copies a value, and adds a field to every object in it. */
function withInternalFields(value) {
  if (Array.isArray(value)) return value.map(withInternalFields);
  if (typeof value !== "object") return value;
  const fields = Object.entries(value).map(([key, field]) => [
    key,
    MAPS.includes(key) ? field : withInternalFields(field),
  ]);
  return { ...Object.fromEntries(fields), internal: "not for scripts" };
}

describe("the JSON documents", () => {
  const documents = [
    ["Report", reportDocument, report],
    ["Explanation", explanationDocument, explanation],
    ["AddressLookup", addressLookupDocument, lookup],
    ["AddressPlan", addressPlanDocument, plan],
    ["ReportList", reportListDocument, across(report)],
    ["AddressLookupList", lookupsAcrossDocument, across({ lookups: [lookup] })],
    ["AddressPlanList", ({ plans, overlaps, free }) => addressPlanListDocument(plans, overlaps, free), planning],
    ["Preflight", preflightDocument, preflight],
    ["RuleList", rulesDocument, rulePages],
  ];
  for (const [kind, toDocument, input] of documents) {
    it(`keep internal fields out of ${kind}`, () => {
      const document = toDocument(withInternalFields(input));
      assert.equal(document.kind, kind);
      assert.deepEqual(document, toDocument(input));
    });
  }

  it("call a node port new if it has yet to be allocated", () => {
    const [{ after }] = preflightDocument(preflight).services;
    assert.equal(after.ports[0].nodePort, "new");
    assert.equal(after.healthCheckNodePort, "new");
  });
});
