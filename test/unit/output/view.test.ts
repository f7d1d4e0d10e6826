import assert from "node:assert/strict";
import { reportView } from "../../../src/output/view/report-view.ts";

const podRef = (name) => ({ kind: "Pod", namespace: "default", name });
const finding = (name, fields = {}) => ({
  rule: "pod-host-ip",
  severity: "warning",
  object: podRef(name),
  field: "status.hostIP",
  reported: ["192.0.2.9"],
  computed: ["192.0.2.1"],
  message: `Pod ${name} has a stale host IP.`,
  remedy: "Delete the pod.",
  commands: [["kubectl", "delete", "pod", name]],
  evidence: ["the node has 192.0.2.1", "the pod runs"],
  related: [],
  settling: false,
  cause: name,
  ...fields,
});
const agreeingNode = { object: { kind: "Node", name: "n1" }, reported: [], computed: [], isPartial: true };
const report = (findings, fields = {}) => ({
  scope: { names: [] },
  inspected: { Pod: 20 },
  rules: ["pod-host-ip", "pod-ip-order"],
  findings,
  skipped: [],
  passedOver: [],
  unread: [],
  hasJudged: true,
  unjudged: [],
  notes: [],
  agreements: [agreeingNode],
  ...fields,
});

describe("the view of a report", () => {
  it("explains findings with the same cause once, with the remedy that suits all of them", () => {
    const shared = { cause: "n1", sharedRemedy: "Restart the kubelet." };
    const [{ explained }] = reportView(report([finding("a", shared), finding("b", shared)]), "brief").causes;
    assert.deepEqual(explained, [
      {
        message: "Pod a has a stale host IP. Likewise default/b.",
        evidence: "Evidence: the node has 192.0.2.1; the pod runs.",
        fix: "Fix: Restart the kubelet.",
        commands: [],
      },
    ]);
  });

  it("says what a brief view leaves out", () => {
    const many = report(Array.from({ length: 12 }, (_, index) => finding(`p${index}`)));
    const brief = reportView(many, "brief");
    assert.equal(brief.rows.length, 10);
    assert.equal(brief.leftOut, "... and 2 more; -o wide lists them all.");
    assert.equal(brief.causes[0].explained.length, 3);
    assert.match(brief.causes[0].leftOut, /^pod-host-ip also fires on default\/p3, .* and 6 more;/);

    const full = reportView(many, "new-findings");
    assert.equal(full.rows.length, 12);
    assert.equal(full.leftOut, undefined);
    assert.equal(full.causes[0].explained.length, 12);
  });

  it("has accepted findings and objects without findings only when asked for everything", () => {
    const mixed = report([finding("a"), finding("b", { accepted: true })]);
    const rowsOf = ({ rows }) => rows.map(({ status, object }) => `${status} ${object}`);
    assert.deepEqual(rowsOf(reportView(mixed, "new-findings")), ["warning default/a"]);

    const everything = reportView(mixed, "everything");
    assert.deepEqual(rowsOf(everything), ["warning pod default/a", "accepted pod default/b", "partial node n1"]);
    assert.equal(everything.objectHeading, "Object");
    assert.match(everything.legend.join("\n"), /a node's host IPs.*\nPartial:/);
    assert.equal(everything.summary, "20 pods inspected: 1 warning; 1 accepted by the baseline.");
  });

  it("words what was not looked at", () => {
    const gap = { code: "forbidden", reason: "nodes may not be listed" };
    const skipped = [
      { rule: "pod-host-ip", ...gap },
      { rule: "pod-ip-order", ...gap, objects: { kind: "Pod", count: 2 } },
    ];
    const passedOver = [{ kind: "Pod", reason: "finished", count: 1 }];
    const view = reportView(report([], { skipped, passedOver, notes: ["One file was cut short."] }), "brief");
    assert.deepEqual(view.notChecked, ["Not checked: pod-host-ip, pod-ip-order on 2 pods (nodes may not be listed)."]);
    assert.equal(view.passedOver, "Passed over as not live: 1 pod (finished).");
    assert.deepEqual(view.notes, ["Note: One file was cut short."]);
  });

  it("is plain data, and leaves wrapping and escaping to the format", () => {
    const message = `<b>\u001b[2J${"word ".repeat(50)}`;
    const view = reportView(report([finding("a b", { message })]), "everything");
    assert.deepEqual(structuredClone(view), view);
    assert.equal(view.causes[0].explained[0].message, message);
    assert.deepEqual(view.causes[0].explained[0].commands, [["kubectl", "delete", "pod", "a b"]]);
  });
});
