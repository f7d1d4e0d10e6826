import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { FIRST_RULES } from "../../../src/model/baseline.ts";
import { assertRefused, brief, cli, cliOn, parseReport } from "../../support/cli.ts";
import { componentPod, configMap, event, node, pod, secondsAgo, service, waitingPod } from "../../support/objects.ts";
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
      for (const args of [
        [],
        ["--as-of=2025-06-10T12:01:00Z", "--service-cidr=10.97.0.0/16", "--pod-cidrs=used", "-n", "default"],
      ]) {
        const original = parseReport(await cliOn(objects, ["all", "-ojson", ...args]));
        const saved = await cliOn(objects, ["snapshot", "-o", format, ...args]);
        assert.ok(original.findings.some(({ settling }) => settling));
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

  const sample = readFileSync("test/samples/snapshot-1.json", "utf8");

  it("of format 1 opens whole", async () => {
    const report = parseReport(await readBack(sample));
    const unmatched = ["info service-selector-unmatched api", "info service-selector-unmatched web"];
    assert.deepEqual(brief(report), ["error pod-host-network-ip proxy", "warning pod-ip-order web", ...unmatched]);
    assert.deepEqual([report.asOf, report.inspected], ["2027-01-01T00:00:00Z", { Pod: 3, Node: 2, Service: 3 }]);
    assert.deepEqual(
      report.skipped.filter(({ rule, code }) => FIRST_RULES.includes(rule) || code !== "not-in-input"),
      [],
    );
  });

  it("of an earlier release is not taken to have the fields unset that it never kept", async () => {
    const balancer = service("lb", ["10.96.0.9"], { type: "LoadBalancer" });
    const old = JSON.parse(sample);
    const text = JSON.stringify({ ...old, items: [...old.items, balancer] });
    const savedAgain = (await cli(["snapshot", "-f", "-"], { stdin: text })).stdout;
    for (const input of [text, savedAgain]) {
      const { findings, skipped } = parseReport(await readBack(input));
      assert.ok(!findings.some(({ rule }) => rule === "service-load-balancer-pending"));
      const { code, reason } = skipped.find(({ rule }) => rule === "service-load-balancer-pending");
      assert.match(
        `${code}: ${reason}`,
        /^not-in-input: an earlier release saved this snapshot, without .* load balancer status/,
      );
    }
  });

  it("of a later format, or with a damaged record, is refused", async () => {
    assertRefused(
      await readBack(sample.replace('format\\":1', 'format\\":2')),
      /format 2, which a later release wrote\nUpgrade/,
    );
    assertRefused(
      await readBack(sample.replace("asOf", "as")),
      /annotation network-inspect\/snapshot of its list is damaged/,
    );
  });
});
