import assert from "node:assert/strict";
import { brief, cli, cliOn, parseReport } from "../../support/cli.ts";
import {
  componentPod,
  configMap,
  event,
  list,
  node,
  NOW,
  pod,
  podCIDRs,
  secondsAgo,
  service,
  waitingPod,
} from "../../support/objects.ts";
import { calicoCluster } from "../../support/networks.ts";
import { RICH_OBJECTS } from "../../support/rich-objects.ts";

const readBack = (stdin, ...args) => cli(["all", "-f", "-", "-ojson", ...args], { stdin });

describe("a snapshot", () => {
  for (const format of ["json", "yaml"]) {
    it(`as ${format} gives the same report, with the time and the facts that it was given`, async () => {
      const objects = [
        ...RICH_OBJECTS,
        node("n3", ["192.0.2.3"]),
        waitingPod("new", { on: "n3", created: secondsAgo(30) }),
      ];
      for (const args of [[], ["--as-of=2025-06-10T12:01:00Z", "--service-cidr=10.97.0.0/16", "--pod-cidrs=used"]]) {
        const original = parseReport(await cliOn(objects, ["all", "-ojson", ...args]));
        const saved = await cliOn(objects, ["snapshot", "-o", format, ...args]);
        assert.equal(
          original.findings.some(({ settling }) => settling),
          args.length > 0,
        );
        assert.deepEqual(parseReport(await readBack(saved.stdout)), original);
        assert.equal((await cli(["snapshot", "-f", "-", "-o", format], { stdin: saved.stdout })).stdout, saved.stdout);
      }
    });
  }

  it("holds no planted secret", async () => {
    const secret = (place) => `hunter2-${place}`;
    const annotations = {
      "kubectl.kubernetes.io/last-applied-configuration": secret("applied"),
      note: secret("annotation"),
    };
    const container = {
      name: "main",
      image: secret("image"),
      command: [secret("command")],
      args: [secret("args")],
      env: [
        { name: "A", value: secret("env") },
        { name: secret("name"), valueFrom: { secretKeyRef: { key: secret("key") } } },
        { name: "IP", value: secret("both"), valueFrom: { fieldRef: { fieldPath: "status.podIP" } } },
      ],
      livenessProbe: { httpGet: { httpHeaders: [{ value: secret("probe") }] } },
    };
    const web = pod("web", ["10.244.0.5"], {
      annotations,
      spec: {
        containers: [container],
        initContainers: [container],
        ephemeralContainers: [container],
        volumes: [{ name: secret("volume") }],
      },
      status: {
        message: secret("status"),
        containerStatuses: [{ state: { terminated: { message: secret("exit") } } }],
      },
    });
    const objects = [
      web,
      node("n1", undefined, {
        annotations: {
          ...annotations,
          "k3s.io/node-args": `["server","--node-ip","--token=${secret("k3s")}"]`,
          "k3s.io/node-env": secret("k3s-env"),
        },
      }),
      service("web", ["10.96.0.5"], {}, { annotations }),
      componentPod("kube-apiserver", {
        flags: [
          `--token=${secret("flag")} --service-cluster-ip-range=10.96.0.0/16;KEY=${secret("next")} --key ${secret("script")}`,
        ],
      }),
      configMap("kube-system/kubeadm-config", {
        ClusterConfiguration: `networking: {podSubnet: 10.244.0.0/16}\ntoken: ${secret("kubeadm")}`,
      }),
      configMap("kube-system/cilium-config", { ipam: "kubernetes", key: secret("cilium") }),
      configMap(secret("map"), { key: secret("data") }),
      event(web, "Unhealthy", secret("event")),
      { apiVersion: "v1", kind: "Secret", metadata: { name: "s" }, stringData: { key: secret("secret") } },
    ];
    const { stdout, stderr } = await cliOn(objects, ["snapshot"]);
    assert.deepEqual(stdout.match(/hunter2[\w-]*|last-applied/g), null);
    assert.match(stdout, /--service-cluster-ip-range=10.96.0.0\/16/);
    assert.equal(stderr, "Saved 2 pods, 1 node, 1 Service, 2 ConfigMaps.\n");
  });

  it("hides the credentials that a CNI's error quotes, as does a report", async () => {
    const stuck = waitingPod("web");
    const quoting = String.raw`{"etcd_password":"hunter2", "conf": "{\"apiKey\": \"hunter2\"}"} token=hunter2 has expired`;
    const objects = [node("n1"), stuck, event(stuck, "FailedCreatePodSandBox", quoting)];
    for (const command of [["snapshot"], ["pods", "-ojson"]]) {
      const { stdout } = await cliOn(objects, command);
      assert.doesNotMatch(stdout, /hunter2/);
      assert.match(stdout, /etcd_password.*token=\(hidden\) has expired/);
    }
  });

  it("of one namespace does not vouch for the others in ip and ranges", async () => {
    const { stdout: stdin } = await cliOn([node("n1"), pod("shop/web", ["10.244.0.5"])], ["snapshot", "-n", "shop"]);
    const answer = async (...args) => (await cli([...args, "-f", "-"], { stdin })).stdout;
    assert.match(await answer("ip", "10.244.0.9"), /may lack objects outside namespace "shop"/);
    assert.match(await answer("ranges"), /may lack objects outside namespace "shop"/);
    assert.doesNotMatch(await answer("ip", "10.244.0.9", "-n", "shop"), /may lack/);
  });

  describe("of one namespace, taken from files,", () => {
    const saved = async (objects, namespace) => (await cliOn(objects, ["snapshot", "-n", namespace])).stdout;
    const podsIn = (text) =>
      JSON.parse(text).items.flatMap(({ kind, metadata }) => (kind === "Pod" ? metadata.name : []));

    it("leaves out the pods and events of other namespaces", async () => {
      const { stdout } = await cli(["snapshot", "-n", "kube-system", "-f", "examples/full-pool.json"]);
      const { items } = JSON.parse(stdout);
      assert.deepEqual(
        items.filter(({ metadata }) => metadata.namespace === "shop"),
        [],
      );
      assert.deepEqual(podsIn(stdout), ["coredns"]);
      assert.deepEqual(brief(parseReport(await readBack(stdout))), [
        "warning pool-exhausted default",
        "info pool-leak default",
      ]);
    });

    it("gives the same findings on that namespace, and is not cut further when it is saved again", async () => {
      const objects = [...RICH_OBJECTS, node("n3", ["192.0.2.3"]), waitingPod("new", { on: "n3" })];
      const stdin = await saved(objects, "default");
      const original = parseReport(await cliOn(objects, ["all", "-ojson", "-n", "default"]));
      const { scope, findings } = parseReport(await readBack(stdin));
      assert.ok(findings.length > 0);
      assert.deepEqual([scope, findings], [original.scope, original.findings]);
      assert.equal((await cli(["snapshot", "-f", "-"], { stdin })).stdout, stdin);
    });

    it("keeps a sample of their pods only if a finding depends on it", async () => {
      const nodes = [node("n1", undefined, { spec: podCIDRs("10.244.1.0/24") })];
      const others = [5, 6, 7, 8].map((n) => pod(`bank/db-${n}`, [`10.244.1.${n}`]));
      const healthy = [5, 6, 7, 8].map((n) => pod(`shop/web-${n}`, [`10.244.1.1${n}`]));
      assert.deepEqual(podsIn(await saved([...nodes, ...others, ...healthy], "shop")), [
        "web-5",
        "web-6",
        "web-7",
        "web-8",
      ]);
      const withStray = await saved([...nodes, ...others, pod("shop/stray", ["10.0.9.9"])], "shop");
      assert.match(brief(parseReport(await readBack(withStray))).join(), /pod-ip-outside-cidr shop\/stray/);
    });
  });

  it("of plain files proves no absence, even if it was given a time", async () => {
    const leakIn = async (...flags) => {
      const { stdout } = await cliOn(calicoCluster({ "10.244.0.9": "gone" }), ["snapshot", `--as-of=${NOW}`, ...flags]);
      return parseReport(await readBack(stdout, "--rule=pool-leak")).findings[0].message;
    };
    assert.match(await leakIn(), /^The input lacks pod default\/gone/);
    assert.match(await leakIn("--complete"), /holds 1 of its 5 used addresses/);
  });

  it("records what was unread, so that a run on it exits 3 too", async () => {
    const firstPage = { ...list([node("n1"), pod("web", ["10.244.0.5"])]), metadata: { continue: "next" } };
    const { code, stdout } = await cli(["snapshot", "-f", "-"], { stdin: JSON.stringify(firstPage) });
    assert.deepEqual([code, (await readBack(stdout)).code], [3, 3]);
  });
});
