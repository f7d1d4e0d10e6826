import assert from "node:assert/strict";
import { cli, cliOn, parseReport, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { advertisement, calicoCluster, metalLBPool, speaker } from "../../support/networks.ts";
import {
  backend,
  endpoint,
  flannelNode,
  list,
  node,
  NOW,
  pod,
  selecting,
  service,
  serviceCIDR,
  slice,
  unreachable,
  workload,
} from "../../support/objects.ts";
import { manifest } from "../../support/service-shapes.ts";
import { declaring, sliceOf, targeting, unready } from "../../support/serving.ts";

const forbid = (_, response) => response.writeHead(403).end();
const up = (stdout) => Number(/^network_inspect_up\{.*\} (\d)/m.exec(stdout)[1]);
const junitCount = (stdout, name) => Number(new RegExp(`<testsuites [^>]*${name}="(\\d+)"`).exec(stdout)[1]);

describe("the exit code", () => {
  const against = useFakeServer();
  const scratch = useScratch();

  describe("of a named Service", () => {
    const sick = declaring("a", 5, [8080], unready({ running: {} }));
    const failing = [
      node("n1"),
      targeting(8080),
      sick,
      slice("web", [endpoint("10.244.0.5", "a", { ready: false })], { ports: [{ port: 8080 }] }),
    ];
    const run = (objects, ...flags) => cliOn(objects, ["services", "web", "--complete", `--as-of=${NOW}`, ...flags]);

    it("is 1 if it fails, although its finding is only an info, and every format agrees", async () => {
      const { code, stdout } = await run(failing);
      assert.equal(code, 1);
      assert.match(stdout, /^1 Service inspected: 1 fails, 1 info\.$/m);
      assert.match((await run(failing, "-omarkdown")).stdout, /1 fails/);
      assert.match((await run(failing, "-ohtml")).stdout, /class="banner error"/);
      assert.equal(junitCount((await run(failing, "-ojunit")).stdout, "failures"), 1);
      assert.match(
        (await run(failing, "-oprometheus")).stdout,
        /^network_inspect_verdict\{.*service="web",state="fails"\} 1$/m,
      );
    });

    it("is 0 with --fail-on never, and in a sweep, which gives no verdict", async () => {
      assert.equal((await run(failing, "--fail-on=never")).code, 0);
      assert.equal((await cliOn(failing, ["services", "--complete"])).code, 0);
    });

    it("is 0 if it serves or is idle", async () => {
      const well = declaring("a", 5, [8080]);
      assert.equal((await run([node("n1"), targeting(8080), well, sliceOf([well])])).code, 0);
      const idle = [
        node("n1"),
        selecting(),
        pod("other", ["10.244.0.9"]),
        slice("web", []),
        workload("Deployment", "web", { app: "web" }, { replicas: 0 }),
      ];
      assert.deepEqual(
        await run(idle, "-ojson")
          .then(parseReport)
          .then(({ code, verdict }) => [code, verdict.state]),
        [0, "idle"],
      );
    });

    it("is 3 if it cannot be judged", async () => {
      const { code, stdout } = await run([selecting()]);
      assert.equal(code, 3);
      assert.match(stdout, /inspected: 1 cannot be judged/);
      assert.equal(junitCount((await run([selecting()], "-ojunit")).stdout, "errors"), 1);
      assert.equal((await run([selecting()], "--allow-partial")).code, 0);
    });
  });

  describe("where a network's objects cannot be read", () => {
    const lists = {
      "Calico's blocks": [calicoCluster(), "/apis/crd.projectcalico.org/v1/ipamblocks"],
      "MetalLB's pools": [
        [node("n1"), speaker(), metalLBPool("lan", ["198.51.100.0/28"]), advertisement()],
        "/apis/metallb.io/v1beta1/ipaddresspools",
      ],
    };
    for (const [what, [objects, path]] of Object.entries(lists)) {
      for (const status of [403, 429, 500]) {
        it(`is 3 in every command and format after a ${status} on ${what}`, async () => {
          const routes = servedCluster([...objects, serviceCIDR(["10.96.0.0/16"])]);
          const whole = await against(routes, ["snapshot", "-A"]);
          assert.equal(whole.code, 0, whole.stderr);
          const broken = { ...routes, [path]: (_, response) => response.writeHead(status).end() };
          const run = (...words) => against(broken, words);

          const commands = [
            ["all"],
            ["pools"],
            ["pools", "--contexts=fake"],
            ["diff", scratch("before.json", whole.stdout)],
            ["ip", "10.244.0.4"],
          ];
          for (const words of commands) assert.equal((await run(...words)).code, 3, words.join(" "));
          assert.match((await run("pools")).stdout, /no findings in what could be read/);
          assert.ok(junitCount((await run("pools", "-ojunit")).stdout, "errors") > 0);
          assert.equal(up((await run("pools", "-oprometheus")).stdout), 0);
          assert.doesNotMatch((await run("ip", "10.244.0.4")).stdout, /Nothing holds/);
          const { code, free } = parseReport(await run("ranges", "--free=/24", "--within=10.244.0.0/15", "-ojson"));
          assert.deepEqual([code, free], [3, []]);

          const saved = await run("snapshot", "-A");
          assert.deepEqual([saved.code, (await cli(["pools", "-f", "-"], { stdin: saved.stdout })).code], [3, 3]);
          assert.equal((await run("pools", "--allow-partial")).code, 0);
          assert.equal((await run("ranges")).code, 0);
        });
      }
    }
  });

  it("is 3 if the workloads that would tell a typo from an idle Service are forbidden", async () => {
    const objects = [
      node("n1"),
      selecting({ selector: { app: "wbe" } }),
      declaring("a", 5, [80]),
      serviceCIDR(["10.96.0.0/16"]),
    ];
    const routes = servedCluster(objects, { without: ["IPAddress"] });
    assert.equal((await against(routes, ["services"])).code, 1);
    assert.equal(
      (await against({ ...routes, "/apis/apps/v1/namespaces/default/deployments": forbid }, ["services"])).code,
      3,
    );
  });

  describe("where nothing was judged", () => {
    it("is 3 if every pod is on a node that is down", async () => {
      const { code, stdout } = await cliOn([node("n1", undefined, unreachable), pod("a", ["10.244.0.5"])], ["pods"]);
      assert.equal(code, 3);
      assert.match(stdout, /nothing was judged/);
    });

    it("is 3 although a Service was judged, if no pod and no node could be", async () => {
      const evicted = pod("a", ["10.244.0.5"], { meta: { deletionTimestamp: NOW } });
      const { code, stdout } = await cliOn(
        [node("n1", undefined, unreachable), evicted, service("web", ["10.96.0.5"])],
        ["all", "--skip-rule=node-down"],
      );
      assert.equal(code, 3);
      assert.match(stdout, /no findings, but no pod or node could\s+be\s+judged/);
      assert.equal((await cliOn([node("n1"), evicted, service("web", ["10.96.0.5"])], ["all"])).code, 0);
    });

    it("is 0 if every node is virtual", async () => {
      const virtual = node("n1", [], { labels: { type: "virtual-kubelet" } });
      assert.equal((await cliOn([virtual, pod("a", ["10.244.0.5"])], ["all"])).code, 0);
    });

    it("is 0 if every pod has finished", async () => {
      assert.equal((await cliOn([node("n1"), pod("a", [], { status: { phase: "Succeeded" } })], ["pods"])).code, 0);
    });

    it("is 2 for a namespace that does not exist, 0 for an empty one, and 3 if the user may not tell which", async () => {
      const routes = servedCluster([node("n1")]);
      for (const command of ["all", "pods", "snapshot"]) {
        const { code, stderr } = await against(routes, [command, "-n", "shpo"]);
        assert.equal(code, 2);
        assert.match(stderr, /namespace "shpo" not found/);
      }
      assert.equal((await against(routes, ["pods", "-n", "default"])).code, 0);
      assert.equal((await against({ ...routes, "/api/v1/namespaces/default": forbid }, ["pods"])).code, 3);
    });
  });

  describe("of preflight", () => {
    const web = { selector: { app: "web" }, ports: [{ port: 80 }] };
    const predict = async (objects, manifests, ...flags) => {
      const argv = [
        "preflight",
        "-",
        "-f",
        scratch("cluster.json", list(objects)),
        "--server-version=1.34.3",
        "-ojson",
        ...flags,
      ];
      return parseReport(await cli(argv, { stdin: JSON.stringify(list(manifests)) }));
    };
    const outcomes = ({ code, services }) => [code, ...services.map(({ outcome }) => outcome)];
    const small = [serviceCIDR(["10.96.0.0/30"]), service("kubernetes", ["10.96.0.1"])];

    it("is 1 once the manifests have taken the last ClusterIP", async () => {
      assert.deepEqual(outcomes(await predict(small, [manifest("a", web)])), [0, "created"]);
      const result = await predict(small, [manifest("a", web), manifest("b", web)]);
      assert.deepEqual(outcomes(result), [1, "created", "refused"]);
      assert.equal(result.services[1].reason, "every ClusterIP of 10.96.0.0/30 is taken");
    });

    it("counts a range inside another once, and a further range as room", async () => {
      const full = [...small, service("b", ["10.96.0.2"])];
      const withRange = async (cidr) =>
        outcomes(await predict([...full, serviceCIDR([cidr], "more")], [manifest("a", web)]));
      assert.deepEqual(await withRange("10.96.0.0/30"), [1, "refused"]);
      assert.deepEqual(await withRange("10.97.0.0/30"), [0, "created"]);
      assert.deepEqual(outcomes(await predict(full, [manifest("a", { ...web, clusterIP: "None" })])), [0, "created"]);
    });

    it("is 3 for an unknown outcome, and 0 with --allow-partial", async () => {
      const odd = manifest("a", { type: "NodePort", ports: [{ port: 80, nodePort: 80 }] });
      assert.deepEqual(outcomes(await predict(small, [odd])), [3, "unknown"]);
      assert.equal((await predict(small, [odd], "--allow-partial")).code, 0);
    });
  });
});

describe("the caveats of a healthy Service", () => {
  const against = useFakeServer();
  const objects = [
    flannelNode("n1", ["10.244.1.0/24"]),
    serviceCIDR(["10.96.0.0/16"]),
    selecting(),
    backend("a", ["10.244.1.5"]),
    slice("web", [endpoint("10.244.1.5", "a")]),
  ];
  const routes = servedCluster(objects, { without: ["IPAddress"] });

  it("are one sentence for a user who may read only its namespace, and all there with -o wide", async () => {
    const isOpen = (path) =>
      path.includes("/namespaces/default") ||
      /^\/(version|apis?(\/[^/]+){0,2})$/.test(path.replace(/^\/api\/v1\/.*/, "core"));
    const narrow = Object.fromEntries(
      Object.entries(routes).map(([path, route]) => [path, isOpen(path) ? route : forbid]),
    );
    const { code, stdout } = await against(narrow, ["services", "web"]);
    assert.equal(code, 3);
    const caveats = stdout
      .replaceAll("\n  ", " ")
      .split("\n")
      .filter((line) => /^(Not checked|Not read|Note):/.test(line) && !/does not serve/.test(line));
    assert.equal(caveats.length, 1, stdout);
    assert.match(
      caveats[0],
      /^Not checked: \d+ rules \(may not list .*, and \d+ other reads were forbidden\); -o wide lists them\.$/,
    );
    assert.match(
      (await against(narrow, ["services", "web", "-owide"])).stdout,
      /service-cluster-ip-duplicate[^(]*\(may\s+not\s+list\s+services/,
    );
  });

  it("mention the pods of other namespaces only where the pods' ranges are unknown", async () => {
    const notesOn = async (cluster, ...words) =>
      parseReport(await against(servedCluster(cluster), [...words, "-ojson"])).notes;
    assert.deepEqual(await notesOn(objects, "services", "web"), []);
    assert.deepEqual(await notesOn(objects, "pods", "a"), []);
    const withoutRanges = [node("n1"), ...objects.slice(1)];
    assert.match((await notesOn(withoutRanges, "services")).join(), /pod of another namespace/);
    assert.deepEqual(await notesOn(withoutRanges, "services", "web"), []);
    assert.match((await notesOn(objects, "pods")).join(), /pod of another namespace/);
  });
});
