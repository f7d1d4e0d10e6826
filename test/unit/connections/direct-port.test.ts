import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { directPortFault, hostNetworkPodsOn, portEvidence } from "../../../src/connections/port/direct.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { componentPod } from "../../support/objects.ts";
import { declaring } from "../../support/serving.ts";
import { withView } from "../../support/snapshots.ts";

const listener = (address, port = 80, protocol = "TCP") => ({ ip: parseIP(address), port, protocol });
const onLoopback = { container: { args: ["--listen=127.0.0.1:80"] } };
const beside = (sidecar) => ({ spec: { containers: [{ name: "main", ...onLoopback.container }, sidecar] } });

/** Dials the first pod. `listeners` is what --exec saw in the last. */
function dial(raws, { port = 80, protocol = "TCP", ip, listeners } = {}) {
  const pods = [raws].flat().map((raw) => Pod.decode(raw));
  const read = new Snapshot([{ resource: Pod, objects: pods, covers: "all" }]);
  const cluster = listeners ? withView(read, pods.at(-1), { listeners }) : read;
  const at = { pod: pods[0], ip: ip ? parseIP(ip) : pods[0].podIP.ip, port, protocol };
  const fault = directPortFault(at, cluster);
  return { fault, outcome: fault ? `${fault.effect}: ${fault.because}` : "open", ...portEvidence(at, cluster) };
}

describe("a port that is dialled directly", () => {
  it("is open if the pod declares it, or declares nothing", () => {
    const outcomes = [[80], []].map((ports) => dial(declaring("a", 5, ports)));
    assert.deepEqual(
      outcomes.map(({ outcome, text, isSeen }) => [outcome, text, isSeen]),
      [
        ["open", "declared by container main", false],
        ["open", "the pod declares no port", false],
      ],
    );
  });

  it("is in doubt if the pod declares only others, unless an argument names it", () => {
    assert.equal(dial(declaring("a", 5, [81])).outcome, "doubt: pod a declares only 81, and not port 80");
    assert.equal(dial(declaring("a", 5, [81], { container: { args: ["--port=80"] } })).outcome, "open");
  });

  it("is blocked if an argument binds it to loopback, but not in another protocol or from the pod itself", () => {
    const bound = declaring("a", 5, [], onLoopback);
    assert.match(dial(bound).outcome, /^blocks: in pod a, port 80 is set to listen only on 127\.0\.0\.1/);
    assert.equal(dial(bound).fault.isInferred, true);
    assert.equal(dial(bound, { protocol: "UDP" }).outcome, "open");
    assert.equal(dial(bound, { ip: "127.0.0.1" }).outcome, "open");
  });

  it("is only in doubt where a mesh or a sidecar may pass connections on to loopback", () => {
    const env = [{ name: "IP", valueFrom: { fieldRef: { fieldPath: "status.podIP" } } }];
    const status = { containerStatuses: ["main", "tls"].map((name) => ({ name, state: { running: {} } })) };
    assert.match(dial(declaring("a", 5, [], beside({ name: "linkerd-proxy" }))).outcome, /^doubt: .*mesh/);
    assert.match(
      dial(declaring("a", 5, [], { ...beside({ name: "tls", env }), status })).outcome,
      /^doubt: .*container tls/,
    );
  });

  it("is only in doubt by a probe's host, which says nothing of a pod with its own network", () => {
    const container = { readinessProbe: { tcpSocket: { host: "127.0.0.1", port: 80 } } };
    assert.match(dial(declaring("a", 5, [], { container, hostNetwork: true })).outcome, /^doubt: .*probed at 127/);
    assert.equal(dial(declaring("a", 5, [], { container })).outcome, "open");
  });

  it("is blocked on a controller manager that kubeadm has bound, and in doubt on kube-proxy's metrics", () => {
    const manager = componentPod("kube-controller-manager", { flags: ["--bind-address=127.0.0.1"] });
    assert.match(dial(manager, { port: 10257 }).outcome, /^blocks: in pod kube-controller-manager, .*127\.0\.0\.1/);
    assert.equal(dial(componentPod("kube-controller-manager"), { port: 10257 }).outcome, "open");
    assert.match(dial(componentPod("kube-proxy"), { port: 10249 }).outcome, /^doubt: .*metricsBindAddress/);
  });

  describe("with --exec", () => {
    const CLOSED = {
      "nothing listens": [[listener("0.0.0.0", 81)], /nothing listens on port 80, only on 81/],
      "only loopback listens": [[listener("127.0.0.1")], /bound only to 127\.0\.0\.1:80/],
      "only the other family listens": [[listener("fd00::5")], /takes no IPv4 connections/],
      "only the other protocol listens": [[listener("0.0.0.0", 80, "UDP")], /open only for UDP/],
    };
    for (const [situation, [listeners, because]] of Object.entries(CLOSED)) {
      it(`is blocked if ${situation}`, () => {
        const { fault, isSeen } = dial(declaring("a", 5, [80]), { listeners });
        assert.deepEqual([fault.effect, fault.isInferred, isSeen], ["blocks", false, true]);
        assert.match(fault.because, because);
      });
    }

    it("goes by the sockets, whatever the spec says", () => {
      const { outcome, text } = dial(declaring("a", 5, [81], onLoopback), { listeners: [listener("0.0.0.0")] });
      assert.deepEqual([outcome, text], ["open", "listens on 0.0.0.0:80"]);
    });

    it("goes by a replica, and not by another workload", () => {
      const pods = (owner) => [declaring("a", 5, [80], { owner: "Job/a" }), declaring("b", 6, [80], { owner })];
      assert.equal(dial(pods("Job/a"), { listeners: [listener("10.244.0.6")] }).outcome, "open");
      assert.equal(dial(pods("Job/a"), { listeners: [] }).fault.isInferred, true);
      assert.equal(dial(pods("Job/b"), { listeners: [] }).outcome, "open");
    });

    it("is only in doubt at a node's address that a cloud may translate", () => {
      const options = { ip: "203.0.113.1", listeners: [listener("192.0.2.1")] };
      assert.match(dial(componentPod("etcd"), options).outcome, /^doubt: .*translated/);
    });
  });
});

describe("the hostNetwork pods on a port", () => {
  const shared = (name, ports, container) => declaring(name, 1, ports, { hostNetwork: true, container });
  const namesOn = (raws, port, protocol = "TCP") =>
    hostNetworkPodsOn(
      raws.map((raw) => Pod.decode(raw)),
      port,
      protocol,
    ).map(({ name }) => name);

  it("are those that declare it, probe it, are told it or usually have it", () => {
    const pods = [
      declaring("own-network", 5, [80]),
      shared("declares", [80]),
      shared("probes", [], { livenessProbe: { httpGet: { port: 81 } } }),
      shared("told", [], { args: ["--port=82"] }),
      shared("loopback", [], { args: ["--listen=localhost:83"] }),
      componentPod("kube-scheduler"),
    ];
    const found = [80, 81, 82, 83, 10259, 84].map((port) => namesOn(pods, port).join());
    assert.deepEqual(found, ["declares", "probes", "told", "loopback", "kube-scheduler", ""]);
    assert.deepEqual(namesOn(pods, 80, "UDP"), []);
  });

  it("leave out one on loopback if a proxy takes the same port", () => {
    assert.deepEqual(namesOn([shared("app", [], onLoopback.container), shared("proxy", [80])], 80), ["proxy"]);
  });

  it("leave out a client that only names the port", () => {
    const client = shared("client", [], { env: [{ name: "API_PORT", value: "6443" }] });
    assert.deepEqual(namesOn([client, componentPod("kube-apiserver")], 6443), ["kube-apiserver"]);
  });
});
