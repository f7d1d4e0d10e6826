import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { ControlPlane } from "../cluster/control-plane.ts";
import { SEED } from "../support/arbitraries.ts";
import { cli, parseReport } from "../support/cli.ts";
import {
  assertOnePass,
  isFurtherPage,
  isScanOfEtcd,
  isWholeFromCache,
  podLists,
} from "../support/connections/pod-lists.ts";
import { POD_COUNT, seededCluster } from "../support/seeded-cluster.ts";
import { useReal } from "../support/tiers.ts";

/** Evidence counts the pods that were read, and a question reads fewer. */
const TALLY = / and they hold \d+ of \d+ pods? counted/g;

function comparable(answer) {
  const withoutOrigin = { ...answer, source: undefined, cluster: undefined, asOf: undefined, stderr: undefined };
  return JSON.parse(JSON.stringify(withoutOrigin).replace(TALLY, ""));
}

/** Traces from the last pod that is asked about, to each Service and address. */
function tracesAmong(asked) {
  const ofCommand = (command) => asked.filter(([first]) => first === command);
  const [, name, , namespace] = ofCommand("pods").at(-1) ?? [];
  const targets = [
    ...ofCommand("services").map(([, service, , own]) => `service/${own}/${service}`),
    ...ofCommand("ip").map(([, address]) => `${address.includes(":") ? `[${address}]` : address}:80`),
  ];
  return targets.map((to) => ["trace", `pod/${namespace}/${name}`, to]);
}

/** Compares each question on a seeded faulty cluster with the same one over a snapshot of all namespaces. */
function compareQuestions(seed, options, checkRequests) {
  const { objects, questions } = seededCluster(seed);
  let plane, snapshot;
  useReal(async () => (plane = await ControlPlane.onLoopback({ seed: objects, ...options })));
  before(async () => {
    snapshot = plane.workspace.path("snapshot.json");
    writeFileSync(snapshot, await plane.kubectl(["network-inspect", "snapshot", "-A"]));
  });

  for (const [situation, asked] of Object.entries(questions)) {
    it(`gets the answer of a full snapshot if ${situation}`, async () => {
      const isHealthy = situation.endsWith("is healthy");
      const noticed = [];
      for (const words of [...asked, ...tracesAmong(asked)]) {
        const live = parseReport(await cli([...words, "-o=json", "-v=6"], { env: { KUBECONFIG: plane.kubeconfig } }));
        const full = parseReport(await cli([...words, "-o=json", "-f", snapshot]));
        assert.deepEqual({ words, ...comparable(live) }, { words, ...comparable(full) });
        checkRequests(podLists(live.stderr), { isHealthy, question: words.join(" ") });
        noticed.push(...(live.findings ?? []), ...(live.passedOver ?? []));
      }
      assert.equal(noticed.length === 0, isHealthy, JSON.stringify(noticed));
    });
  }
}

describe("a question to an apiserver whose cache is current", function () {
  this.timeout(120_000);
  compareQuestions(SEED, {}, (lists, { isHealthy, question }) => {
    assert.deepEqual(lists.filter(isScanOfEtcd), [], question);
    if (isHealthy) assert.deepEqual([...lists.filter(isWholeFromCache), ...lists.filter(isFurtherPage)], [], question);
  });
});

describe("a question to an apiserver without a cache", function () {
  this.timeout(120_000);
  compareQuestions(SEED + 1, { apiserverFlags: ["--watch-cache=false"] }, (lists, { question }) => {
    assertOnePass(lists, POD_COUNT, question);
  });
});
