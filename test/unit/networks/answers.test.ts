import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { assertRefused, brief, cli, cliOn, reportOn, savedObjects, useScratch } from "../../support/cli.ts";
import { answerOn } from "../../support/network-tables.ts";
import {
  advertisement,
  agentPod,
  attachedTo,
  attachmentDefinition,
  balanced,
  calicoBlock,
  calicoCluster,
  calicoReservation,
  ciliumCluster,
  ciliumConfig,
  flannelConfig,
  flannelPod,
  heldByPod,
  kubeVIPPod,
  metalLBPool,
  openShiftNetwork,
  ovnCluster,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
  whereaboutsReservation,
} from "../../support/networks.ts";
import { backend, componentPod, flannelNode, list, node, pod, service, serviceCIDR } from "../../support/objects.ts";

const leaking = [
  ...calicoCluster({ "10.244.0.2": heldByPod("gone", { since: "2025-01-01T00:00:00Z" }) }),
  calicoReservation("printers", "10.244.9.0/24"),
];
const secondary = [
  node("n1"),
  whereaboutsNetwork("lan", {
    range_start: "198.51.100.10",
    range_end: "198.51.100.19",
    exclude: ["198.51.100.12/31"],
  }),
  whereaboutsPool({ 10: "web" }),
  pod("web", ["10.244.0.5"], { annotations: attachedTo("lan", "198.51.100.10") }),
];

async function rows(objects, ...flags) {
  const { ranges } = await answerOn(objects, "ranges", ...flags);
  return ranges
    .map(
      ({ type, cidr, addresses = cidr, used, total, leaked }) =>
        `${type} ${addresses} ${used}/${total}${leaked > 0 ? ` (${leaked})` : ""}`,
    )
    .sort();
}

describe("ranges, with a network's own plan", () => {
  it("counts what Calico has handed out, and marks what has leaked", async () => {
    assert.deepEqual(await rows(leaking, "--complete"), [
      "block 10.244.0.0/26 3/64",
      "block 10.244.0.64/26 2/64",
      "pool 10.244.0.0/16 5/65280 (1)",
    ]);
  });

  it("shows the pool in place of a cluster CIDR that the CNI ignores", async () => {
    const { stdout } = await cliOn(leaking, ["ranges", "--complete", "--cluster-cidr=10.244.0.0/16"], { columns: 80 });
    assert.match(stdout, /^10.244.0.0\/16 .* 5\/65,280 +Calico default \(1 leaked\)$/m);
    assert.doesNotMatch(stdout, /cluster CIDR|overlaps/);
  });

  it("counts Cilium's pool in blocks", async () => {
    assert.deepEqual(await rows(ciliumCluster()), [
      "block 10.0.1.0/24 1/252",
      "block 10.0.2.0/24 1/253",
      "pool 10.0.0.0/16 2/256",
    ]);
  });

  it("counts an address in both of two overlapping pools, as neither can hand it out", async () => {
    const pools = [whereaboutsPool({ 1: "a" }), whereaboutsPool({ 2: "b" }, { range: "198.51.100.0/25" })];
    const reservations = [whereaboutsReservation("198.51.100.1", "a"), whereaboutsReservation("198.51.100.2", "b")];
    assert.deepEqual(await rows([...pools, ...reservations]), [
      "secondary 198.51.100.0/24 2/254",
      "secondary 198.51.100.0/25 2/126",
    ]);
  });

  it("counts only what a secondary network may hand out", async () => {
    assert.deepEqual(await rows(secondary), ["secondary 198.51.100.0/24 1/8"]);
  });

  it("gives a load balancer's range that is no CIDR, with the CIDR around it", async () => {
    const { ranges } = await answerOn(
      [metalLBPool("lan", ["203.0.113.10-203.0.113.20"]), balanced("web", "203.0.113.10", { pool: "lan" })],
      "ranges",
    );
    assert.deepEqual(
      ranges.map(({ cidr, addresses, type, used, total, object }) => [
        cidr,
        addresses,
        type,
        used,
        total,
        object.group,
      ]),
      [["203.0.113.0/27", "203.0.113.10-203.0.113.20", "load-balancer", "1", "11", "metallb.io"]],
    );
  });

  it("takes Calico's pool from its variable only if the pods bear that out", async () => {
    const agent = agentPod(
      "kube-system/calico-node-x",
      { "k8s-app": "calico-node" },
      { env: { CALICO_IPV4POOL_CIDR: "10.244.0.0/16" } },
    );
    assert.deepEqual(await rows([agent, pod("a", ["10.244.0.1"])]), ["pool 10.244.0.0/16 1/65536"]);
    assert.deepEqual(await rows([agent, pod("a", ["10.9.0.1"])]), []);
  });
});

describe("the ranges that a cluster states", () => {
  const server = (tool, ...args) =>
    node("n1", undefined, { annotations: { [`${tool}.io/node-args`]: JSON.stringify(["server", ...args]) } });
  const serviceRangesOf = async (objects) =>
    (await answerOn(objects, "ranges")).ranges.filter(({ type }) => type === "service").map(({ cidr }) => cidr);
  const ofOpenShift = pod("openshift-kube-controller-manager/kcm", [], {
    labels: { app: "kube-controller-manager" },
    spec: {
      containers: [
        { name: "kube-controller-manager", args: ["exec kcm --service-cluster-ip-range=172.31.0.0/16 --v=2"] },
      ],
    },
  });

  for (const [source, [objects, expected]] of Object.entries({
    "k3s's flag": [[server("k3s", "--service-cidr", "10.7.0.0/16")], ["10.7.0.0/16"]],
    "RKE2's flag": [[server("rke2", "--service-cidr=10.8.0.0/16")], ["10.8.0.0/16"]],
    "k3s's default, if it fits": [[server("k3s"), service("kubernetes", ["10.43.0.1"])], ["10.43.0.0/16"]],
    "no default that does not fit": [[server("k3s"), service("kubernetes", ["10.96.0.1"])], []],
    "OpenShift's Network": [[node("n1"), openShiftNetwork()], ["172.30.0.0/16"]],
    "OpenShift's control plane": [[ofOpenShift], ["172.31.0.0/16"]],
  })) {
    it(`come from ${source}, also in a snapshot`, async () => {
      assert.deepEqual(await serviceRangesOf(objects), expected);
      assert.deepEqual(await serviceRangesOf(await savedObjects(objects)), expected);
    });
  }

  it("never put a ClusterIP or a podCIDR out of range if they are only a hint", async () => {
    const objects = [
      flannelNode("n1", ["10.9.0.0/24"]),
      componentPod("kube-proxy", { flags: ["--cluster-cidr=10.244.0.0/16"] }),
      {
        apiVersion: "network-inspect/v1",
        kind: "StatedRanges",
        metadata: { name: "apiserver metrics" },
        cidrs: ["10.96.0.0/16"],
      },
      service("web", ["10.97.0.5"]),
    ];
    assert.deepEqual((await answerOn(objects, "ranges")).ranges.map(({ cidr }) => cidr).sort(), [
      "10.244.0.0/16",
      "10.9.0.0/24",
      "10.96.0.0/16",
    ]);
    assert.deepEqual(brief(await reportOn(objects)), []);
  });

  describe("in MicroK8s's report", () => {
    const scratch = useScratch();

    it("are read from its programs' flags, and nothing else of those is kept", async () => {
      mkdirSync(scratch("args"));
      scratch(
        "args/kube-apiserver",
        "# --service-cluster-ip-range=10.1.1.0/24\n--service-cluster-ip-range=10.152.183.0/24\n--token=hunter2\n",
      );
      scratch("args/kube-proxy", '--cluster-cidr="10.1.0.0/16"\n');
      scratch("nodes.json", list([node("n1")]));
      const { stdout: stdin } = await cli(["snapshot", "-f", scratch()]);
      assert.doesNotMatch(stdin, /hunter2/);
      const { ranges } = JSON.parse((await cli(["ranges", "-f", "-", "-ojson"], { stdin })).stdout);
      assert.deepEqual(
        ranges.map(({ type, cidr }) => `${type} ${cidr}`),
        ["service 10.152.183.0/24", "cluster 10.1.0.0/16"],
      );
    });
  });
});

describe("ip, with a network's own plan", () => {
  for (const [what, [objects, address, expected]] of Object.entries({
    "a pod's address only once": [leaking, "10.244.0.1", ["a: pod IP"]],
    "a tunnel": [leaking, "10.244.0.64", ["n2: tunnel"]],
    "a leaked address": [leaking, "10.244.0.2", ["10-244-0-0-26: leaked"]],
    "a reserved address": [leaking, "10.244.9.7", ["printers: reserved"]],
    "a free address as free": [leaking, "10.244.0.3", []],
    "an entry of a pod that was not read": [
      calicoCluster({ "10.244.0.2": "shop/web" }),
      "10.244.0.2",
      ["10-244-0-0-26: allocation"],
    ],
    "Cilium's router": [ciliumCluster(), "10.0.1.200", ["n1: router"]],
    "OVN's router": [ovnCluster(), "10.128.2.1", ["n2: router"]],
    "OVN's port on the join switch": [ovnCluster(), "100.64.0.2", ["n2: join port"]],
    "the holder in a block that comes alone": [
      [calicoBlock("10.244.0.0/26", "n1", { "10.244.0.1": "a" })],
      "10.244.0.1",
      ["10-244-0-0-26: allocation"],
    ],
    "a secondary address": [secondary, "198.51.100.10", ["web: secondary IP"]],
    "an address that a definition excludes": [secondary, "198.51.100.13", ["lan: reserved"]],
    "the control plane's address": [
      [kubeVIPPod({ address: "192.0.2.100", cp_enable: "true" })],
      "192.0.2.100",
      ["kube-vip-n1: virtual IP"],
    ],
  })) {
    it(`knows ${what}`, async () => {
      const { holders } = await answerOn(objects, "ip", address, "--complete");
      assert.deepEqual(
        holders.map(({ object, role }) => `${object.name}: ${role}`),
        expected,
      );
    });
  }
});

describe("ip on plain files", () => {
  it("calls no address leaked whose pod they may merely lack", async () => {
    const { holders } = await answerOn(leaking, "ip", "10.244.0.2");
    assert.deepEqual(
      holders.map(({ role }) => role),
      ["allocation"],
    );
  });
});

describe("ip in one namespace", () => {
  it("shows what has leaked from that namespace, and not from others", async () => {
    const rolesIn = async (namespace) =>
      (await answerOn(leaking, "ip", "10.244.0.2", "--complete", "-n", namespace)).holders.map(({ role }) => role);
    assert.deepEqual([await rolesIn("default"), await rolesIn("shop")], [["leaked"], []]);
  });
});

describe("explain, with a network's own plan", () => {
  const stepOf = async (objects, subject, id) =>
    (await answerOn(objects, "explain", subject)).steps.find((each) => each.id === id);

  it("names the pool, and the block that a pod has borrowed from", async () => {
    const objects = [...calicoCluster({ "10.244.0.2": "web" }), pod("web", ["10.244.0.2"], { on: "n2" })];
    const { values, because } = await stepOf(objects, "pod/web", "pool");
    assert.deepEqual(values, ["10.244.0.0/16", "10.244.0.0/26"]);
    assert.match(because, /block 10.244.0.0\/26 of another node, n1, in Calico's pool default/);
  });

  it("names the pool of a secondary address", async () => {
    assert.match(
      (await stepOf(secondary, "pod/web", "secondary-ips")).because,
      /on default\/lan, from Whereabouts' pool/,
    );
  });

  it("gives a node's ranges", async () => {
    assert.deepEqual((await stepOf(ciliumCluster(), "node/n2", "cni-ranges")).values, ["10.0.2.0/24"]);
  });

  it("says that a Service whose address nobody announces partly serves", async () => {
    const web = balanced("web", "203.0.113.10", { pool: "lan", spec: { selector: { app: "web" } } });
    const objects = [
      node("n1"),
      speaker(),
      metalLBPool("lan", ["203.0.113.0/24"]),
      advertisement({ ipAddressPools: ["wan"] }),
      web,
      backend("web-a", ["10.244.0.5"]),
    ];
    const { verdict } = await answerOn(objects, "explain", "service/web");
    assert.equal(verdict.state, "partly");
    assert.match(verdict.because, /no L2Advertisement/);
  });
});

describe("pools", () => {
  it("takes the name of a pool, and reports it with its group", async () => {
    const { findings, inspected } = await reportOn(leaking, ["pools", "default"]);
    assert.deepEqual(
      [inspected, findings.map(({ object }) => object)],
      [{ Pool: 1 }, [{ kind: "IPPool", group: "crd.projectcalico.org", name: "default" }]],
    );
    assertRefused(await cliOn(leaking, ["pools", "other"]), /pool "other" not found/);
  });

  it("leaves no line in the report of a cluster without such networks", async () => {
    const { stdout } = await cliOn(
      [
        flannelNode("n1", ["10.244.1.0/24"]),
        pod("a", ["10.244.1.5"]),
        service("web", ["10.96.0.5"]),
        serviceCIDR(["10.96.0.0/16"]),
      ],
      ["all"],
    );
    assert.match(stdout, /no findings/);
    assert.doesNotMatch(stdout, /pool|unallocated|cni-|secondary|vip|unannounced/);
  });
});

describe("a snapshot of networks", () => {
  it("keeps no secret of a definition, a ConfigMap, an annotation or an agent's variables", async () => {
    const objects = [
      node("n1"),
      flannelPod(),
      attachmentDefinition("lan", { type: "macvlan", token: "hunter2", ipam: { type: "dhcp", password: "hunter2" } }),
      flannelConfig({ Network: "10.244.0.0/16", Backend: { PSK: "hunter2" } }),
      ciliumConfig({ "azure-client-secret": "hunter2" }),
      kubeVIPPod({ address: "hunter2", bgp_peerpass: "hunter2", cp_enable: "true" }),
      pod("a", [], {
        annotations: {
          "k8s.v1.cni.cncf.io/networks": '[{"name":"lan","cni-args":{"key":"hunter2"}}]',
          "k8s.v1.cni.cncf.io/network-status": "hunter2",
        },
      }),
      balanced("web", undefined, { annotations: { "metallb.io/allow-shared-ip": "hunter2" } }),
    ];
    const saved = JSON.parse((await cliOn(objects, ["snapshot"])).stdout).items;
    assert.equal(saved.length, 8);
    assert.doesNotMatch(JSON.stringify(saved), /hunter2/);
  });
});
