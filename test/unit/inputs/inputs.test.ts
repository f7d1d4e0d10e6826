import assert from "node:assert/strict";
import { ciliumConfig } from "../../../src/inputs/cni.ts";
import { objectInput } from "../../../src/inputs/input.ts";
import { rolesFor } from "../../../src/inputs/role.ts";
import { inspect } from "../../../src/inspect/inspect.ts";
import { reportView } from "../../../src/output/view/report-view.ts";
import { ConfigMap } from "../../../src/resources/core/config-map.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { ServiceCIDR } from "../../../src/resources/core/service-cidr.ts";
import { decode } from "../../../src/resources/decoder.ts";
import { sinceCreation } from "../../../src/rules/grace.ts";
import { readOnlyRoles } from "../../../src/rules/role.ts";
import { rule } from "../../../src/rules/rule.ts";
import { openFiles } from "../../../src/sources/files/index.ts";
import { recordAnnotations } from "../../../src/sources/files/snapshot-record.ts";
import { configMap, list, node, NOW, serviceCIDR } from "../../support/objects.ts";

const flagsAll = (definition) =>
  rule({
    id: "test",
    check: () => ({ severity: "info", field: "f", reported: [], computed: [], message: "", remedy: "", evidence: [] }),
    ...definition,
  });
const options = (oneRule) => ({
  scope: { resources: [oneRule.subject], names: [] },
  rules: [oneRule],
  supplied: {},
  kubectlFlags: [],
  asOf: Date.parse(NOW),
});
const filesOf = (text) => openFiles(["-"], () => [Buffer.from(text)].values(), decode);

const FORBIDDEN = { code: "forbidden", reason: "may not get it" };

/** Stands in for an apiserver with one node. Each ConfigMap in `answers` is there, or has a gap. */
function clusterWith(answers) {
  return {
    origin: { context: "test" },
    known: {},
    now: () => Date.parse(NOW),
    async read({ resource, namespace, name }) {
      if (resource === Node) return { resource, objects: [Node.decode(node("n1"))], covers: "all" };
      const gap = answers[name]?.code ? answers[name] : undefined;
      const objects = answers[name] && !gap ? [ConfigMap.decode(answers[name])] : [];
      return { resource, objects, covers: [], lookups: [{ namespace, name, gap }], gap };
    },
  };
}

describe("a rule that needs one named ConfigMap", () => {
  const named = (name) => objectInput({ resource: ConfigMap, namespace: "kube-system", name });
  const needsIt = flagsAll({ subject: Node, needs: [named("wanted")], consults: [named("other")] });
  const outcome = async (source, oneRule = needsIt) => {
    const { findings, skipped } = (await inspect(source, options(oneRule))).report;
    return findings.length === 1 ? "ran" : `${skipped[0].code}: ${skipped[0].reason}`;
  };
  const wanted = configMap("kube-system/wanted", {});

  it("runs on a cluster that has it, even if another may not be read", async () => {
    assert.equal(await outcome(clusterWith({ wanted, other: FORBIDDEN })), "ran");
  });

  it("gives the reason of its own read, and not that of another", async () => {
    assert.equal(await outcome(clusterWith({ wanted: FORBIDDEN })), "forbidden: may not get it");
    assert.equal(
      await outcome(clusterWith({ other: FORBIDDEN })),
      "not-applicable: the cluster has no ConfigMap kube-system/wanted",
    );
  });

  it("gives the same reason from a snapshot's record", async () => {
    const source = clusterWith({ other: FORBIDDEN });
    const { cluster } = await inspect(source, options(needsIt));
    const annotations = recordAnnotations({
      asOf: 0,
      undated: [],
      facts: {},
      reads: [cluster.coverageOf(ConfigMap)],
      omissions: [],
    });
    const saved = JSON.stringify({ ...list([node("n1")]), metadata: { annotations } });
    assert.equal(await outcome(await filesOf(saved)), await outcome(source));
  });

  it("runs on files only if they hold that very ConfigMap", async () => {
    const onFiles = async (map, oneRule) => outcome(await filesOf(JSON.stringify(list([node("n1"), map]))), oneRule);
    const absent = "not-in-input: the input holds no ConfigMap kube-system/wanted";
    assert.equal(await onFiles(wanted), "ran");
    assert.equal(await onFiles(configMap("kube-system/other", {})), absent);
    assert.equal(await onFiles(configMap("default/wanted", {})), absent);
    const needsCilium = flagsAll({ subject: Node, needs: [ciliumConfig] });
    assert.equal(await onFiles(configMap("cilium/cilium-config", {}), needsCilium), "ran");
  });
});

describe("the roles", () => {
  it("name a ConfigMap outside kube-system in the ClusterRole, as its namespace may not exist", () => {
    const { permission } = objectInput({ resource: ConfigMap, namespace: "elsewhere", name: "settings" });
    const [clusterRole, role] = rolesFor([permission]);
    assert.deepEqual(clusterRole.rules, [
      { apiGroups: [""], resources: ["configmaps"], resourceNames: ["settings"], verbs: ["get"] },
    ]);
    assert.deepEqual(role.rules, []);
  });

  it("do not ask for Endpoints, which only files give", () => {
    assert.doesNotMatch(JSON.stringify(readOnlyRoles()), /"endpoints"/);
  });
});

describe("a rule on a kind that has no command", () => {
  const onRanges = flagsAll({ subject: ServiceCIDR, grace: sinceCreation });
  const text = JSON.stringify(
    list([serviceCIDR(["10.96.0.0/16"]), serviceCIDR(["10.97.0.0/16"], "new", { created: NOW })]),
  );

  it("is read, counted, given grace and narrowed by name like any other", async () => {
    const { report } = await inspect(await filesOf(text), options(onRanges));
    assert.deepEqual(report.inspected, { ServiceCIDR: 2 });
    assert.deepEqual(
      report.findings.map(({ object, settling }) => [object, settling]),
      [
        [{ kind: "ServiceCIDR", name: "kubernetes" }, false],
        [{ kind: "ServiceCIDR", name: "new" }, true],
      ],
    );
    const scope = { resources: [ServiceCIDR], names: ["new"] };
    const narrowed = await inspect(await filesOf(text), { ...options(onRanges), scope });
    assert.deepEqual(narrowed.report.inspected, { ServiceCIDR: 1 });
  });

  it("is listed without a legend where it has no finding", async () => {
    const quiet = options(flagsAll({ subject: ServiceCIDR, check: () => undefined }));
    const { report } = await inspect(await filesOf(text), { ...quiet, listsAgreements: true });
    const { rows, legend } = reportView(report, "everything");
    assert.deepEqual([rows.map(({ object }) => object), legend], [["kubernetes", "new"], []]);
  });
});
