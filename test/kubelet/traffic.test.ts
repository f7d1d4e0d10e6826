import assert from "node:assert/strict";
import { must, SYSTEM_PATH, waitFor } from "../cluster/processes.ts";
import { deployment, sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { grant, liveReport } from "../support/live.ts";
import { useProxiedCluster } from "../support/proxied-cluster.ts";
import {
  APPS,
  backendContainer,
  backendPods,
  connectCommand,
  seededServices,
  successes,
  triesFor,
} from "../support/traffic.ts";

const SERVICE_COUNT = 80;
const BOTH = { ipFamilyPolicy: "RequireDualStack" };
const serviceFor = (name, app, ports, spec = {}) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name },
  spec: { selector: app && { app }, ports, ...spec },
});

describe("verdicts beside real traffic through kube-proxy", function () {
  this.timeout(600_000);
  let cluster, plane, nodes, services, slices, traffic;
  const lines = (rows) => rows.map((row) => `${row.join(" ")}\n`).join("");
  const fromPod = (node, rows) =>
    plane.kubectl(["exec", "-i", `client-${node.name}`, "--", ...connectCommand], { input: lines(rows) });
  const fromOutside = (rows) =>
    must([...cluster.enterNetwork, ...connectCommand], { input: lines(rows), env: { PATH: SYSTEM_PATH } });
  /** `addressesOf` gives the IPs and ports at which one port of a Service is reached in one family. */
  const rowsFor = (service, addressesOf) =>
    service.spec.ipFamilies.flatMap((family) =>
      service.spec.ports.flatMap((port) =>
        addressesOf(family, port).map((at) => [service.metadata.name, ...at, triesFor(slices, service, family, port)]),
      ),
    );
  const clusterIPRows = (service) =>
    rowsFor(service, (family, { port }) => [[service.spec.clusterIPs[service.spec.ipFamilies.indexOf(family)], port]]);
  const nodePortRows = (service) =>
    rowsFor(service, (family, { nodePort }) =>
      nodePort ? nodes.map((node) => [node.addresses[family], nodePort]) : [],
    );
  const verdictsOn = async (names, ...flags) => (await liveReport(plane, "services", ...names, ...flags)).verdicts;
  const explained = async (name, ...flags) =>
    parseReport(await plane.plugin(["explain", `service/${name}`, "--grace=0", "-o", "json", ...flags]));

  useProxiedCluster((shared) => (cluster = shared));
  before(async () => {
    ({ plane, nodes } = cluster);
    await plane.create(
      ...backendPods(),
      ...nodes.map(({ name }) => sleeper(`client-${name}`, name)),
      deployment("many", 5, { containers: [backendContainer(APPS.any)] }),
      deployment("parked", 0),
    );
    await plane.kubectl(["rollout", "status", "deployment/many", "--timeout=180s"]);
    await untilReady(plane, "-l", "app!=sick");
    await plane.kubectl(["wait", "--for=jsonpath={.status.phase}=Running", "--timeout=180s", "pod/sick-n2"]);

    const [four, six] = (await plane.get("node", "n1")).spec.podCIDRs.map((cidr) => cidr.split("/")[0]);
    const dead = { IPv4: four.replace(/0$/, "77"), IPv6: `${six}77` };
    await plane.create(...seededServices(SERVICE_COUNT, (await plane.get("pods")).items, dead));
    services = (await plane.get("services")).items.filter(({ metadata }) => metadata.name !== "kubernetes");
    await untilProxiesAreCurrent();

    const outputs = await Promise.all([
      ...nodes.map((node) => fromPod(node, services.flatMap(clusterIPRows))),
      fromOutside(services.flatMap(nodePortRows)),
    ]);
    traffic = successes(outputs.join(""));
  });

  /** kube-proxy takes changes in order, so it has all the Services once a later one works. */
  async function untilProxiesAreCurrent() {
    await waitFor("the EndpointSlices", async () => {
      slices = (await plane.get("endpointslices")).items;
      const has = (name, family) =>
        slices.some(
          ({ metadata, addressType }) =>
            metadata.labels["kubernetes.io/service-name"] === name && addressType === family,
        );
      return services.every(
        ({ metadata, spec }) => !spec.selector || spec.ipFamilies.every((family) => has(metadata.name, family)),
      );
    });
    await plane.create(serviceFor("last", "any", [{ port: 8080 }], BOTH));
    const rows = clusterIPRows(await plane.get("service", "last"));
    for (const node of nodes) {
      await waitFor(
        `kube-proxy on ${node.name}`,
        async () => successes(await fromPod(node, rows)).get("last") === "all",
      );
    }
  }

  const disagreements = (verdicts, agrees) =>
    verdicts
      .filter(({ object, state }) => !agrees(state, traffic.get(object.name)))
      .map(
        ({ object, state, because }) =>
          `${object.name} ${state} (${because}), but ${traffic.get(object.name)} connected`,
      );

  it(`with --exec says of ${SERVICE_COUNT} seeded Services what their connections show`, async () => {
    const verdicts = await verdictsOn(
      services.map(({ metadata }) => metadata.name),
      "--exec",
    );
    const expected = { serves: "all", partly: "some", fails: "none", idle: "none" };
    assert.equal(verdicts.length, SERVICE_COUNT);
    assert.deepEqual(
      disagreements(verdicts, (state, connected) => expected[state] === connected),
      [],
    );
    const count = (wanted) => verdicts.filter(({ state }) => state === wanted).length;
    assert.ok(["serves", "partly", "fails"].every((state) => count(state) >= 10) && count("idle") > 0);
  });

  it("without --exec never says that one fails which works", async () => {
    const verdicts = await verdictsOn(services.map(({ metadata }) => metadata.name));
    const isDead = (state) => state === "fails" || state === "idle";
    assert.deepEqual(
      disagreements(verdicts, (state, connected) => !isDead(state) || connected === "none"),
      [],
    );
    assert.ok(verdicts.some(({ state }) => state === "fails") && verdicts.some(({ state }) => state === "doubtful"));
  });

  describe("on Services with one fault each", () => {
    const to = (targetPort) => [{ port: 80, targetPort }];
    const LB = { type: "LoadBalancer" };
    /** The Service, and then the state and the reason without --exec. A last pair is what --exec makes of it. */
    const CASES = {
      healthy: [["any", to(8080)], "serves", /2 ready backends$/, "serves", /they listen on every target port/],
      typo: [["lnoe", to(8080)], "fails", /app=lnoe matches no pod; the nearest, lone, has app=lone/],
      "wrong-port": [
        ["many", to(80)],
        "doubtful",
        /declare only 8080/,
        "fails",
        /Deployment\/many, nothing listens on port 80, only on/,
      ],
      "wrong-note": [["misdeclared", to(8080)], "doubtful", /declare only 9999/, "serves", /it listens/],
      "wrong-name": [["any", to("htpp")], "fails", /port named "htpp", only "http"/],
      unready: [["sick", to(8080)], "fails", /container main fails its readiness probe/],
      unplaced: [["unplaced", to(8080)], "fails", /the scheduler finds no node .*node\(s\) didn't match/],
      parked: [["parked", to(8080)], "idle", /Deployment\/parked .* scaled to zero/],
      loopback: [
        ["loopback", to(8080)],
        "doubtful",
        /seems to listen only on/,
        "fails",
        /bound only to 127.0.0.1:8080 and \[::1\]:8080/,
      ],
      six: [
        ["four", to(8080), { ipFamilies: ["IPv6"] }],
        "serves",
        /2 ready/,
        "fails",
        /0.0.0.0:8080, which takes no IPv6/,
      ],
      local: [
        ["misdeclared", to("http"), { internalTrafficPolicy: "Local" }],
        "partly",
        /clients on n1 get no answer/,
        "fails",
        /port 9999/,
      ],
      pending: [["any", to(8080), LB], "partly", /load balancer has no address/],
      "same-a": [["any", to(8080), LB], "partly", /shares 203.0.113.5:80\/TCP with default\/same-b/],
      "same-b": [["any", to(8080), LB], "partly", /shares 203.0.113.5:80\/TCP with default\/same-a/],
      stale: [[undefined, to(8080)], "fails", /endpoint at 10\.244\.\d+\.78, a pod address that no pod holds/],
      empty: [[undefined, to(8080)], "fails", /no selector, and nothing has written endpoints/],
      udp: [["udp", [{ port: 67, protocol: "UDP" }]], "serves", /1 ready/, "serves", /it listens/],
      "udp-as-tcp": [["udp", [{ port: 67 }]], "serves", /1 ready/, "fails", /port 67 is open only for UDP/],
    };
    const names = Object.keys(CASES);

    before(async () => {
      const ip = (await plane.get("node", "n2")).spec.podCIDR.replace(/0\/\d+$/, "78");
      const dhcp = 'printf "start 192.0.2.50\\nend 192.0.2.51\\nlease_file /leases\\n" >/dhcp && busybox udhcpd /dhcp';
      await plane.create(
        sleeper("udp", "n1", { containers: [backendContainer({ script: dhcp })] }, { labels: { app: "udp" } }),
        sleeper("lone", undefined, { nodeSelector: { disk: "none" } }, { labels: { app: "lone" } }),
        sleeper("unplaced", undefined, { nodeSelector: { disk: "none" } }, { labels: { app: "unplaced" } }),
        ...names.map((name) => serviceFor(name, ...CASES[name][0])),
        {
          apiVersion: "v1",
          kind: "Endpoints",
          metadata: { name: "stale" },
          subsets: [{ addresses: [{ ip }], ports: [{ port: 8080 }] }],
        },
      );
      for (const name of ["same-a", "same-b"]) {
        await plane.setStatus(["service", name], { loadBalancer: { ingress: [{ ip: "203.0.113.5" }] } });
      }
      await untilReady(plane, "udp");
      await waitFor("the controllers", async () => {
        const { items } = await plane.get("endpointslices");
        const isListed = (name) =>
          items.some(
            ({ metadata, endpoints }) =>
              metadata.labels["kubernetes.io/service-name"] === name &&
              endpoints?.some(({ conditions }) => conditions.ready),
          );
        return ["stale", "udp", "udp-as-tcp"].every(isListed);
      });
    });

    for (const flags of [[], ["--exec"]]) {
      it(`gives the state and the cause ${flags.length > 0 ? "with" : "without"} --exec`, async () => {
        const verdicts = await verdictsOn(names, ...flags);
        assert.equal(verdicts.length, names.length);
        for (const { object, state, because } of verdicts) {
          const [, ...expectations] = CASES[object.name];
          const [expected, reason] = flags.length > 0 ? expectations.slice(-2) : expectations;
          assert.equal(state, expected, `${object.name}: ${because}`);
          assert.match(because, reason);
        }
      });
    }

    it("gives the same verdict in explain, and from a snapshot", async () => {
      const some = ["healthy", "parked", "pending", "stale", "typo", "unplaced", "unready"];
      const live = await verdictsOn(some);
      assert.deepEqual(await Promise.all(some.map(async (name) => (await explained(name)).verdict)), live);
      const { stdout: input } = await plane.plugin(["snapshot", "-A"]);
      const saved = await plane.plugin(["services", ...some, "-f", "-", "-o", "json"], { input });
      assert.deepEqual(parseReport(saved).verdicts, live);
    });

    it("raises a closed port to an error with --exec, and drops a wrong note", async () => {
      const args = ["services", "wrong-port", "wrong-note", "--rule=service-target-port"];
      assert.deepEqual(brief(await liveReport(plane, ...args)), [
        "info service-target-port wrong-note",
        "info service-target-port wrong-port",
      ]);
      const report = await liveReport(plane, ...args, "--exec");
      assert.deepEqual([report.code, brief(report)], [1, ["error service-target-port wrong-port"]]);
    });

    it("looks into three of a workload's five pods", async () => {
      const { verdict, skipped } = await explained("wrong-port", "--exec");
      assert.equal(verdict.certainty, "inferred");
      assert.ok(verdict.path.at(-1).values.some((value) => value.startsWith("seen listening in 3 pods")));
      assert.equal(skipped.find(({ rule }) => rule === "pod-hosts-file").objects.count, 2);
    });

    it("exits 3 if --exec is forbidden", async () => {
      await grant(plane, [{ apiGroups: ["*"], resources: ["*"], verbs: ["list"] }]);
      const { code, verdict, skipped } = await liveReport(plane, "services", "healthy", "--exec", "--context=limited");
      assert.deepEqual([code, verdict.state, verdict.certainty], [3, "serves", "inferred"]);
      assert.match(skipped.find(({ rule }) => rule === "service-target-port").reason, /may not use pods\/exec/);
    });

    it("reads the sockets with cat where there is no shell, and says so where there is neither", async () => {
      const inside = (script) => plane.kubectl(["exec", "loopback-n1", "--", "/bin/busybox", "sh", "-c", script]);
      const look = () => liveReport(plane, "services", "loopback", "--exec");
      await inside("rm /bin/sh; ln -s busybox /bin/cat");
      assert.deepEqual(brief(await look()), ["error service-target-port loopback"]);
      await inside("rm /bin/cat");
      const { code, verdict, skipped } = await look();
      assert.deepEqual([code, verdict.state], [0, "doubtful"]);
      assert.equal(skipped.find(({ rule }) => rule === "service-target-port").reason, "the image has no shell or cat");
    });
  });
});
