import assert from "node:assert/strict";
import { assertRefused, brief, cliOn, reportOn } from "../../support/cli.ts";
import {
  backend,
  CNI_FAILED,
  endpoint,
  event,
  external,
  externalName,
  flannelNode,
  ipAddress,
  node,
  NOW,
  pod,
  selecting,
  service,
  serviceCIDR,
  slice,
  waitingPod,
  uninitialized,
} from "../../support/objects.ts";

const explained = (objects, ...args) => reportOn(objects, ["explain", ...args]);
const text = async (objects, ...args) =>
  (await cliOn(objects, ["explain", "--as-of", NOW, ...args], { columns: 80 })).stdout;
/** Each step as "certainty values", with the verdict on a result. */
const stepsOf = ({ steps }) =>
  Object.fromEntries(
    steps.map(({ id, certainty, values, agrees }) => [
      id,
      [certainty, ...values, agrees].filter((word) => word !== undefined).join(" "),
    ]),
  );
const assertSteps = (explanation, expected) =>
  assert.deepEqual(stepsOf(explanation), { ...stepsOf(explanation), ...expected });

const PAIR = ["2001:db8::1", "192.0.2.1"];
const annotated = node("n1", PAIR, { nodeIP: PAIR.join() });

describe("explain pod", () => {
  const web = backend("web", ["10.244.0.5", "fd00::5"], { hostIPs: PAIR });

  it("offers no status.hostIPs on a release without it", async () => {
    const objects = [node("n1", ["192.0.2.1"], { version: "v1.28.0" }), pod("web", ["10.244.0.5"])];
    assertSteps(await explained(objects, "pod/web"), {
      "downward-api": "known status.podIP=10.244.0.5 status.podIPs=10.244.0.5 status.hostIP=192.0.2.1",
    });
  });

  it("shows podIP where only that differs", async () => {
    const { steps } = await explained(
      [node("n1"), pod("web", ["10.244.0.5"], { status: { podIP: "10.244.0.6" } })],
      "pod/web",
    );
    assert.match(steps.find(({ id }) => id === "pod-ips").because, /status.podIP should be .* but is "10.244.0.6"/);
  });

  it("explains a pod's own finding, although that would not matter to a Service", async () => {
    const { stdout } = await cliOn([annotated, web], ["explain", "pod/web"]);
    assert.match(stdout, /^pod-ip-order$/m);
    assert.doesNotMatch(stdout, /No bearing/);
  });

  it("derives its IPs from a known --node-ip, exits 0, and has the findings of pods NAME", async () => {
    const objects = [annotated, web, selecting(), service("other", ["10.96.0.6"], { selector: { app: "db" } })];
    const explanation = await explained(objects, "pod/web");
    assertSteps(explanation, {
      "node-ip": "known 2001:db8::1 192.0.2.1",
      "preferred-family": "known IPv6",
      "pod-ips": "known fd00::5 10.244.0.5 false",
      "host-ips": "known 2001:db8::1 192.0.2.1 true",
      "downward-api":
        "known status.podIP=fd00::5 status.podIPs=fd00::5,10.244.0.5 status.hostIP=2001:db8::1 status.hostIPs=2001:db8::1,192.0.2.1",
      sandbox: "inferred ready",
      services: "known web",
    });
    assert.deepEqual(
      [explanation.code, explanation.findings],
      [0, (await reportOn(objects, ["pods", "web"])).findings],
    );
    assert.deepEqual(await explained(objects, "po", "web"), explanation);
  });

  it("says what is only inferred, and what is unknown", async () => {
    assertSteps(await explained([node("n1"), web], "pod/web"), {
      "node-ip": "unknown",
      "preferred-family": "inferred IPv4",
      services: "unknown",
    });
    assertSteps(await explained([web], "pod/web"), {
      "pod-ips": "unknown",
      "host-ips": "unknown",
      "downward-api": "unknown",
    });
  });

  it("does not promise the order of a 1.21 kubelet's variables", async () => {
    const { "downward-api": step } = stepsOf(
      await explained([node("n1", PAIR, { version: "v1.21.2" }), web], "pod/web"),
    );
    assert.match(step, /^unknown status.hostIP=/);
  });

  it("marks a difference whose finding another one hides", async () => {
    const explanation = await explained(
      [node("n1"), pod("a", ["192.0.2.9"], { hostNetwork: true, hostIPs: ["192.0.2.9"] })],
      "pod/a",
    );
    assertSteps(explanation, { "pod-ips": "known 192.0.2.1 false", "host-ips": "known 192.0.2.1 false" });
    assert.deepEqual(brief(explanation), ["error pod-host-network-ip a"]);
  });

  it("gives the stage of a stuck pod, and no verdict on a finished one", async () => {
    const stuck = waitingPod("a");
    assertSteps(await explained([node("n1"), stuck, event(stuck, "FailedCreatePodSandBox", CNI_FAILED)], "pod/a"), {
      sandbox: 'known at stage "sandbox"',
      "pod-ips": "unknown",
    });
    const done = pod("a", ["10.244.0.5"], { hostIPs: ["192.0.2.9"], status: { phase: "Succeeded" } });
    assertSteps(await explained([node("n1"), done], "pod/a"), {
      state: "known finished",
      "host-ips": "known 192.0.2.1",
      sandbox: "known stopped",
    });
  });

  it("refuses what it cannot explain", async () => {
    const objects = [web, pod("shop/web")];
    const refusals = [
      [[], /needs an object/],
      [["web"], /cannot explain "web"\nName one as pod\/NAME/],
      [["deployment/web"], /cannot explain/],
      [["node/shop/n1"], /"shop\/n1" is not a name/],
      [["pod/absent"], /pod "absent" not found/],
      [["pod/web"], /in namespaces "default" and "shop"\nChoose one with -n/],
      [["service/web"], /holds no Services/],
      [["pod/web", "--node-ip=::"], /only to a node/],
      [["node/n1", "--node-ip=10.1"], /invalid value "10.1" for --node-ip/],
      [["node/n1", "--cloud-address=10.0.0.1"], /Use TYPE=IP/],
    ];
    for (const [args, message] of refusals) assertRefused(await cliOn(objects, ["explain", ...args]), message);
  });
});

describe("explain node", () => {
  it("says which address is primary, and replays the annotation", async () => {
    const objects = [
      node("n1", [external("203.0.113.1"), "10.0.0.1", "10.0.0.2"], {
        nodeIP: "10.0.0.2",
        spec: { taints: [{ key: "a", effect: "NoExecute" }] },
      }),
    ];
    assertSteps(await explained(objects, "node/n1"), {
      annotation: "inferred InternalIP=10.0.0.2 ExternalIP=203.0.113.1 false",
      "host-ips": "known 10.0.0.1",
      conditions: "known Ready=True",
      taints: "known a:NoExecute",
    });
    assert.match(await text(objects, "node/n1"), /10\.0\.0\.1 is primary as its first InternalIP/);
  });

  const pods = [
    pod("web", ["fd00::5", "10.244.0.5"], { hostIPs: PAIR }),
    pod("agent", PAIR, { hostNetwork: true }),
    pod("far", PAIR, { on: "n2" }),
  ];
  const [bare, cloud] = [node("n1", PAIR), annotated];
  const listing = (...addresses) => addresses.map((address) => `--cloud-address=${address}`);
  const both = listing(...PAIR.map((ip) => `InternalIP=${ip}`));
  const on = (version, options) => node("n1", PAIR, { version, ...options });

  it("does not advise a pair that an old kubelet would refuse, nor call unread pods unchanged", async () => {
    const printed = await text([on("v1.26.0")], "node/n1", "--node-ip=192.0.2.1", ...both);
    assert.match(printed, /^Pods that change +unknown\n.*loses IPv6: to keep it, leave out --node-ip/m);
  });

  it("names the singular field for a pod that has no hostIPs", async () => {
    const old = pod("old", ["10.244.0.5"], { status: { hostIP: PAIR[0] } });
    assert.match(await text([bare, old], "node/n1", "--node-ip=192.0.2.1"), /hostIP becomes +192.0.2.1/);
  });

  const WHAT_IFS = {
    "a swapped pair": [
      bare,
      ["--node-ip=192.0.2.1,2001:db8::1"],
      "accepted 192.0.2.1 2001:db8::1; ; agent podIPs, web podIPs, web hostIPs",
    ],
    "the same pair": [bare, ["--node-ip", PAIR.join()], "accepted 2001:db8::1 192.0.2.1; ; "],
    "one IP": [cloud, ["--node-ip=2001:DB8::1"], "accepted 2001:db8::1; 192.0.2.1; web hostIPs"],
    "an IP that a bare node may have": [
      bare,
      ["--node-ip=2001:db8::1,192.0.2.9"],
      "unknown 2001:db8::1 192.0.2.9; 192.0.2.1; agent podIPs, web hostIPs",
    ],
    "an IP that the cloud may have": [cloud, ["--node-ip=2001:db8::9"], "unknown; ; "],
    "an IP that the cloud has": [
      cloud,
      ["--node-ip=10.0.0.2", ...listing("ExternalIP=2001:db8::1", "InternalIP=10.0.0.1", "InternalIP=10.0.0.2")],
      "accepted 10.0.0.2 2001:db8::1; 192.0.2.1 10.0.0.1; agent podIPs, web podIPs, web hostIPs",
    ],
    "an IP that the cloud lacks": [
      bare,
      ["--node-ip=10.0.0.2", ...listing("InternalIP=10.0.0.1")],
      "refused; ; agent podIPs, web podIPs",
    ],
    "the present flag under a cloud that lacks one of its IPs": [bare, listing("InternalIP=192.0.2.1"), "refused; ; "],
    "no flag, on a filtered list": [cloud, ["--node-ip="], "unknown; ; web podIPs"],
    "a pair under a cloud on 1.26": [on("v1.26.0"), ["--node-ip", PAIR.join(), ...both], "refused; ; "],
    "a pair under a cloud on 1.28": [
      on("v1.28.0"),
      ["--node-ip", PAIR.join(), ...both],
      `unknown ${PAIR.join(" ")}; ; `,
    ],
    "a pair on 1.28 with its gate on": [on("v1.28.0", { nodeIP: PAIR.join() }), both, `accepted ${PAIR.join(" ")}; ; `],
    "the IP that the kubelet seeded": [
      on("v1.34.3", { spec: uninitialized }),
      ["--node-ip=2001:db8::1"],
      "unknown; ; ",
    ],
    detection: [bare, ["--node-ip=::"], "unknown; ; "],
    "two of a family": [bare, ["--node-ip=192.0.2.1,192.0.2.2"], "refused; ; "],
    loopback: [bare, ["--node-ip=::1"], "refused; ; "],
  };
  for (const [situation, [subject, args, expected]] of Object.entries(WHAT_IFS)) {
    it(`answers what if with ${situation}`, async () => {
      const {
        outcome,
        addresses = [],
        dropped,
        pods: changes,
      } = (await explained([subject, ...pods], "node/n1", ...args)).whatIf;
      const ips = (all) => all.map(({ address }) => address);
      const changed = changes.map(({ pod, field }) => `${pod.name} ${field.replace("status.", "")}`);
      assert.equal(
        [[outcome, ...ips(addresses)].join(" "), ips(dropped).join(" "), changed.join(", ")].join("; "),
        expected,
      );
      assert.match(await text([subject, ...pods], "node/n1", ...args), new RegExp(`^Outcome +${outcome}$`, "m"));
    });
  }
});

describe("explain service", () => {
  const spec = { containers: [{ name: "main", ports: [{ name: "http", containerPort: 8080 }] }] };
  const objects = [
    ...[1, 2, 3].flatMap((n) => [
      flannelNode(`n${n}`, [`10.244.${n}.0/24`]),
      backend(`web-${n}`, [`10.244.${n}.5`], { on: `n${n}`, spec }),
    ]),
    pod("other/cache", ["10.244.2.5"], { on: "n2" }),
    pod("unrelated", ["not an IP"]),
    node("n4", ["127.0.0.1"]),
    selecting({ ports: [{ port: 80, targetPort: "http" }] }),
    slice(
      "web",
      [1, 2].map((n) => endpoint(`10.244.${n}.5`, `web-${n}`)),
    ),
    serviceCIDR(["10.96.0.0/16"]),
    ipAddress("10.96.0.5", "web"),
  ];

  it("shows a backend's duplicate IP and a missing endpoint, and no unrelated finding", async () => {
    const explanation = await explained(objects, "svc/web");
    assertSteps(explanation, {
      range: "known 10.96.0.5 in 10.96.0.0/16",
      allocation: "known 10.96.0.5 to default/web",
      endpoints: "known 10.244.1.5 10.244.2.5 10.244.3.5 false",
    });
    assert.deepEqual(brief(explanation).sort(), ["error pod-ip-duplicate web-2", "error service-endpoint-missing web"]);
    const printed = await text(objects, "svc/web");
    assert.match(
      printed,
      /^ {2}web-2 on n2: ready; 10.244.2.5; 80\/TCP->8080\n {4}! error pod-ip-duplicate\n.*web-1.*\n.*web-3 on n3: ready, but not offered/m,
    );
    assert.match(printed, /\nNot examined: NetworkPolicy, kube-proxy's rules and DNS[^]{0,50}$/);
  });

  it("shows the findings on a backend's node", async () => {
    const { backends } = await explained(
      [node("n1", ["127.0.0.1"]), backend("a", ["10.244.1.5"]), selecting()],
      "svc/web",
    );
    assert.deepEqual(
      backends[0].findings.map(({ rule }) => rule),
      ["node-address-invalid"],
    );
  });

  it("computes nothing from redacted addresses, or for pods whose nodes are absent", async () => {
    const hidden = JSON.parse(JSON.stringify(objects).replaceAll(/10\.244\.1\.5|192\.0\.2\.1/g, "***HIDDEN***"));
    const explanation = await explained(hidden, "svc/web");
    assert.deepEqual(
      [stepsOf(explanation).endpoints, explanation.backends.every(({ shouldServe }) => shouldServe)],
      ["unknown", true],
    );
    assertSteps(await explained(hidden, "pod/web-1"), {
      "pod-ips": "unknown",
      "downward-api": "unknown",
      services: "known web",
    });
    assertSteps(await explained(hidden, "node/n1"), { "host-ips": "unknown" });
    assertSteps(await explained(objects.slice(1), "svc/web"), { endpoints: "unknown" });
  });

  it("has no backends without a selector", async () => {
    const manual = await explained(
      [service("db", ["10.96.0.9"]), slice("db", ["192.0.2.50"], { manager: "someone" })],
      "svc/db",
    );
    assert.deepEqual([stepsOf(manual).endpoints, manual.backends], ["known 192.0.2.50", undefined]);
    assert.match(await text([externalName("db")], "svc/db"), /answers with db\.example\.com/);
  });

  it("is pointed to by services NAME", async () => {
    assert.match(
      (await cliOn(objects, ["services", "web", "-n", "default"])).stdout,
      /explain service\/web -n default\n$/,
    );
    assert.doesNotMatch((await cliOn(objects, ["services"])).stdout, /explain service/);
  });
});
