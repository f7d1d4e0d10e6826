import assert from "node:assert/strict";
import { cli, parseReport, useScratch } from "../../support/cli.ts";
import { list, pod, service, serviceCIDR, workload } from "../../support/objects.ts";
import { manifest } from "../../support/service-shapes.ts";
import { declaring, targeting, unready } from "../../support/serving.ts";

const BASE = [service("kubernetes", ["10.96.0.1"]), serviceCIDR(["10.96.0.0/16", "fd00:96::/112"])];
const selector = { app: "web" };
const running = [targeting(8080), declaring("a", 5, [8080]), workload("Deployment", "web", selector)];
const to = (targetPort) => ({ ports: [{ port: 80, targetPort }] });
const green = { selector: { app: "green" } };
const dualStack = { ipFamilyPolicy: "PreferDualStack" };
const planned = (kind, labels, namespace, ports = []) => ({
  kind,
  metadata: { name: "x", namespace, labels },
  spec: { template: { metadata: { labels }, spec: { containers: [{ ports }] } } },
});

// Each row has the change to the spec, the cluster, the warning, and the other manifests.
const CHANGES = {
  "a typo in the selector": [
    { selector: { app: "wbe" } },
    running,
    /^it would have no backend: .* the nearest, a, has app=web$/,
  ],
  "a port name that no pod has": [to("htpp"), running, /^it would have no backend: .*named "htpp"/],
  "a second port without a backend": [
    {
      ports: [
        { name: "a", port: 80, targetPort: 8080 },
        { name: "b", port: 81, targetPort: "b" },
      ],
    },
    running,
    /no backend for port 81/,
  ],
  "a port that the pods do not declare": [to(80), running, /^after the change, .* declare only 8080/],
  "pods that are not ready": [
    green,
    [...running, declaring("g", 6, [8080], { labels: green.selector, ...unready({ running: {} }) })],
    /readiness probe/,
  ],
  "a family that no pod has": [dualStack, running, /^it would have no backend in IPv6: /],
  "a family that no pod has, beside a new revision": [dualStack, running, /in IPv6/, [planned("Deployment", selector)]],
  "a selector that is removed": [{ selector: null }, running, /without its selector/],
  "a workload for another namespace": [green, running, /no backend/, [planned("Deployment", green.selector, "shop")]],
  "a switch to other ready pods": [green, [...running, declaring("g", 6, [8080], { labels: green.selector })]],
  "a Service that had no backends, and is left as it is": [{}, [targeting(8080), pod("other", ["10.244.0.9"])]],
  "a family that one pod has": [dualStack, [...running, pod("b", ["10.244.0.6", "fd00::6"], { labels: selector })]],
  "a workload that is scaled to zero": [
    green,
    [...running, workload("Deployment", "g", green.selector, { replicas: 0 })],
    /has backends today/,
  ],
  "a workload in the same manifests": [green, running, undefined, [planned("Rollout", green.selector)]],
  "a pod in the same manifests": [green, running, undefined, [planned("Pod", green.selector)]],
  "a port that a new revision brings": [
    to("metrics"),
    running,
    undefined,
    [planned("Deployment", selector, undefined, [{ name: "metrics" }])],
  ],
  "a port name that a new revision lacks too": [
    to("htpp"),
    running,
    /nor those of the manifests have a port named "htpp"/,
    [planned("Deployment", selector, undefined, [{ name: "http" }])],
  ],
  "a typo of a workload in the same manifests": [
    { selector: { app: "gren" } },
    running,
    /Deployment\/x of the manifests has app=green$/,
    [planned("Deployment", green.selector)],
  ],
};

/** These take the backends from a port that has some today. */
const BREAKING = [
  "a typo in the selector",
  "a port name that no pod has",
  "pods that are not ready",
  "a workload for another namespace",
  "a workload that is scaled to zero",
  "a port name that a new revision lacks too",
  "a typo of a workload in the same manifests",
];

describe("preflight on a Service's backends", () => {
  const scratch = useScratch();
  const answer = async (spec, objects, others = [], flags = ["--complete"]) => {
    const stdin = JSON.stringify(list([manifest("web", { selector, ...to(8080), ...spec }), ...others]));
    const argv = [
      "preflight",
      "-",
      "-f",
      scratch("cluster", list([...BASE, ...objects])),
      "--server-version=1.34.3",
      "-ojson",
      ...flags,
    ];
    const { code, services } = parseReport(await cli(argv, { stdin }));
    return { code, ...services[0] };
  };

  for (const [situation, [spec, objects, warning, others]] of Object.entries(CHANGES)) {
    const exitCode = BREAKING.includes(situation) ? 1 : 0;
    it(`${warning ? "warns of" : "is quiet on"} ${situation}, and exits ${exitCode}`, async () => {
      const { code, warnings } = await answer(spec, objects, others);
      assert.deepEqual([code, warnings.length], [exitCode, warning ? 1 : 0], warnings.join());
      if (warning) assert.match(warnings[0], warning);
    });
  }

  it("is unsure of a loss where the files may lack the new pods", async () => {
    const { code, losesBackends } = await answer(green, running, [], []);
    assert.deepEqual([code, losesBackends], [3, undefined]);
  });

  it("says so if it has no pods to go by", async () => {
    assert.equal((await answer(green, [targeting(8080)])).code, 3);
    assert.match((await answer({}, [])).notes.join(), /its backends were not checked: the input holds no pods/);
  });
});
