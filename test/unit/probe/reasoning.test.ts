import assert from "node:assert/strict";
import { Readable } from "node:stream";
import { parseIP } from "../../../src/address/ip.ts";
import { questionOf } from "../../../src/cli/trace/operands.ts";
import { withStep } from "../../../src/connections/leg.ts";
import { NO_TOOL } from "../../../src/model/probe.ts";
import { formatChecks, formatTrace } from "../../../src/output/answers/trace.ts";
import { traceDocument } from "../../../src/output/documents/trace.ts";
import { formatTracesJUnit } from "../../../src/output/formats/junit-traces.ts";
import { traceMarkdown } from "../../../src/output/markdown/trace.ts";
import { probedTraces } from "../../../src/queries/trace/probe/index.ts";
import { readFor } from "../../../src/queries/trace/reading.ts";
import { decode } from "../../../src/resources/decoder.ts";
import { openFiles } from "../../../src/sources/files/index.ts";
import { assertRefused, cliOn } from "../../support/cli.ts";
import { list, pod } from "../../support/objects.ts";
import { appPod, HTTP, paymentPods, shop } from "../../support/shop-cluster.ts";
import { calledShop, controlPlane, validating } from "../../support/webhooks.ts";

const CLUSTER_IP = "10.96.4.7";
const [A, B] = ["10.244.2.20", "10.244.2.21"];
const CLIENT = "checkout-a";

/**
 * Traces with a scripted network. `network` gets each probe, with its sender's name as `by` and its IP as `to`, and gives
 * an outcome or a gap. All else is answered. `fault` is added to the computed hop `nodes`, and the pod `deleted`
 * is gone once probing has begun.
 */
async function probe(network = () => undefined, options = {}) {
  const {
    objects = shop(),
    from = `pod/shop/${CLIENT}`,
    to = "payments.pay:80",
    fault,
    resolves = CLUSTER_IP,
  } = options;
  const files = await openFiles(["-"], () => Readable.from([Buffer.from(JSON.stringify(list(objects)))]), decode, true);
  const probes = [];
  async function send(each) {
    const seen = { ...each, by: each.from?.[0].pod ?? "apiserver", to: each.ip?.text };
    probes.push(seen);
    const outcome = network(seen) ?? "answered";
    if (typeof outcome !== "string") return outcome;
    const addresses = each.type === "lookup" && outcome === "answered" ? [parseIP(resolves)] : undefined;
    return { outcome, tool: "curl", addresses, bytes: each.isLarge ? 1500 : undefined };
  }
  async function read(query) {
    const listing = await files.read(query);
    const isGone = ({ name }) => probes.length > 0 && name === options.deleted;
    return { ...listing, objects: listing.objects.filter((object) => !isGone(object)) };
  }
  const source = { ...files, read, probe: send };
  const question = { ...questionOf(from, to), expected: "reaches" };
  const { cluster, attempts } = await readFor([question], source, {
    exec: false,
    supplied: { enforcer: "kubernetes" },
  });
  const legs = attempts[0].map((leg) => (fault ? withStep(leg, "nodes", { faults: [fault] }) : leg));
  const [trace] = await probedTraces([{ question, legs }], source, cluster, { kubectlFlags: [], unread: [] });
  return { ...trace, probes, hop: (id) => trace.hops.find((hop) => hop.id === id) };
}

function assertAnswer({ state, certainty, because }, expected, pattern) {
  assert.equal(`${state} ${certainty}`, expected, because);
  assert.match(because, pattern);
}

const failing = (outcome, test) => (seen) => (seen.type !== "lookup" && test(seen) ? outcome : undefined);
const fromClient = (outcome) => failing(outcome, ({ by }) => by === CLIENT);
const nodeFault = (effect, rule) => ({ link: "backends", effect, rule, because: "n1 is at fault", remedy: "Mend n1." });
const denying = (spec) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name: "deny", namespace: "pay" },
  spec: { podSelector: {}, policyTypes: ["Ingress"], ...spec },
});

describe("trace --probe", () => {
  it("observes a healthy connection, and contacts only the target and its backends", async () => {
    const trace = await probe();
    assertAnswer(trace, "reaches observed", /get through$/);
    assert.deepEqual(
      new Set(trace.probes.map(({ to, name }) => to ?? name)),
      new Set(["payments.pay", CLUSTER_IP, A, B]),
    );
    assert.ok(trace.probes.every(({ by }) => by === CLIENT));
    assert.equal(
      trace.sent.reduce((sum, { count }) => sum + count, 0),
      trace.probes.length,
    );
  });

  describe("names the place", () => {
    const places = [
      ["DNS", ({ type }) => (type === "lookup" ? "timed-out" : undefined), "name", /at DNS: .* times out/],
      ["the Service rules", failing("timed-out", ({ to }) => to === CLUSTER_IP), "service", /Service rules of node n1/],
      ["the network", fromClient("timed-out"), "nodes", /between nodes n1 and n2: .* a pod beside it gets through/],
      ["the backend's node", failing("unreachable", ({ by }) => !by.startsWith("payments")), "nodes", /unreachable/],
      ["the backend", failing("refused", () => true), "port", /at the backend: .* are refused/],
    ];
    for (const [place, network, hop, pattern] of places) {
      it(`at ${place}`, async () => {
        const trace = await probe(network);
        assertAnswer(trace, "blocked observed", pattern);
        assert.equal(trace.hops.find(({ state }) => state === "broken").id, hop);
      });
    }

    it("at the Service rules, if they stop the lookup too", async () => {
      const trace = await probe(({ type, to }) => (type === "lookup" || to === CLUSTER_IP ? "timed-out" : undefined));
      assertAnswer(trace, "blocked observed", /Service rules of node n1/);
      assert.equal(trace.hop("name").state, "broken");
    });

    it("by the apiserver's second request, and points to --exec", async () => {
      let relays = 0;
      const network = (seen) => (seen.type === "relay" && relays++ > 0 ? "timed-out" : fromClient("timed-out")(seen));
      const objects = shop({ pods: paymentPods.slice(0, 1), clients: [appPod(`shop/${CLIENT}`, "10.244.1.10")] });
      const trace = await probe(network, { objects });
      assertAnswer(trace, "blocked observed", /backend's node n2, or on the way there/);
      assert.match(trace.hop("nodes").problems[0].fix, /network between the nodes passes .*--exec/);
    });

    it("by a neighbour that fails, rather than by the apiserver's old connections", async () => {
      const trace = await probe(
        failing("unreachable", ({ by }) => by.startsWith("checkout")),
        {
          objects: shop({ pods: paymentPods.slice(0, 1) }),
        },
      );
      assertAnswer(trace, "blocked observed", /at the backend's node n2: .* a pod beside it cannot connect/);
    });

    it("without the apiserver, if that is forbidden", async () => {
      const forbidden = { code: "forbidden", reason: "may not use pods/proxy" };
      const trace = await probe((seen) => (seen.type === "relay" ? forbidden : fromClient("timed-out")(seen)));
      assertAnswer(trace, "blocked observed", /between nodes n1 and n2/);
      assert.match(trace.notes.join(), /may not use pods\/proxy/);
    });

    it("without a neighbour that a policy would turn away", async () => {
      const from = [{ namespaceSelector: {}, podSelector: { matchLabels: { app: "checkout" } } }];
      const clients = [appPod(`shop/${CLIENT}`, "10.244.1.10"), appPod("shop/other-a", "10.244.2.11")];
      const objects = shop({ pods: paymentPods.slice(0, 1), clients, more: [denying({ ingress: [{ from }] })] });
      const trace = await probe(
        failing("timed-out", ({ by }) => by !== "payments-a"),
        { objects },
      );
      assertAnswer(trace, "blocked observed", /between nodes n1 and n2, or on one of them/);
    });
  });

  describe("beside a computed fault", () => {
    for (const [effect, pattern] of [
      ["blocks", /^test connections time out: n1 is at fault$/],
      ["threatens", /likely cause is that n1 is at fault$/],
      ["undecided", /between nodes n1 and n2.*n1 is at fault$/],
    ]) {
      it(`names one that ${effect}, with its fix and rule`, async () => {
        const trace = await probe(fromClient("timed-out"), { fault: nodeFault(effect, "node-route") });
        assertAnswer(trace, "blocked observed", pattern);
        assert.match(trace.hop("nodes").problems[0].fix, /^Mend n1\./);
        assert.equal(trace.hop("nodes").problems[0].rule, "node-route");
      });
    }

    it("overrules one that the probes get past", async () => {
      const trace = await probe(undefined, { fault: nodeFault("blocks", "node-route") });
      assertAnswer(trace, "reaches observed", /get through/);
      const { state, observed } = trace.hop("nodes");
      assert.deepEqual([state, observed.computedState, observed.overruled], ["ok", "broken", ["n1 is at fault"]]);
    });

    it("does not blame a route that the direct connections have taken", async () => {
      const network = failing("refused", ({ to }) => to === CLUSTER_IP);
      assertAnswer(
        await probe(network, { fault: nodeFault("threatens", "node-route") }),
        "blocked observed",
        /Service rules/,
      );
    });

    it("keeps the doubt about a rule that only the connections by the Service meet", async () => {
      const network = failing("refused", ({ to }) => to === CLUSTER_IP);
      const fault = { ...nodeFault("undecided"), maySpareDirect: true };
      assertAnswer(await probe(network, { fault }), "blocked observed", /Service rules.*as for the cause, n1 is/);
      assertAnswer(await probe(undefined, { fault }), "reaches observed", /get through/);
    });

    it("keeps one that a handshake cannot refute", async () => {
      assertAnswer(
        await probe(undefined, { fault: nodeFault("threatens", "pod-ip-duplicate") }),
        "unknown inferred",
        /n1 is/,
      );
    });

    it("keeps the doubt about a rule that can treat the next packet differently", async () => {
      const fault = { ...nodeFault("undecided"), variesByPacket: true };
      assertAnswer(await probe(undefined, { fault }), "unknown inferred", /n1 is/);
    });

    it("blames a denying policy, and has nobody else try", async () => {
      const objects = shop({ more: [denying()] });
      const trace = await probe(fromClient("timed-out"), { objects });
      assert.equal(`${trace.state} ${trace.certainty}`, "blocked observed");
      assert.match(trace.because, /pay\/deny/);
      assert.ok(trace.probes.every(({ by }) => by === CLIENT));
    });
  });

  describe("with several backends and clients", () => {
    it("finds one backend that fails, though the Service has answered", async () => {
      assertAnswer(await probe(failing("refused", ({ to }) => to === B)), "partly observed", /payments-b/);
    });

    it("finds a Service that fails only sometimes", async () => {
      let count = 0;
      const trace = await probe(failing("timed-out", ({ to }) => to === CLUSTER_IP && count++ % 3 === 0));
      assertAnswer(trace, "partly observed", /Service rules of node n1: some test connections/);
    });

    it("takes a failure of the Service that does not recur for a passing one", async () => {
      let count = 0;
      const trace = await probe(failing("refused", ({ to }) => to === CLUSTER_IP && count++ === 0));
      assertAnswer(trace, "reaches observed", /get through/);
      assert.match(trace.notes.join(), /did not recur/);
    });

    it("passes over a backend that a rollout has removed", async () => {
      const trace = await probe(
        failing("unreachable", ({ to }) => to === B),
        { deleted: "payments-b" },
      );
      assertAnswer(trace, "reaches observed", /get through/);
      assert.match(trace.notes.join(), /payments-b has gone/);
    });

    it("trusts a Service that answers, where no backend answers directly", async () => {
      const trace = await probe(failing("unreachable", ({ to }) => to !== CLUSTER_IP));
      assertAnswer(trace, "reaches observed", /get through/);
    });

    it("names the client that fails", async () => {
      const trace = await probe(fromClient("timed-out"), { from: "deploy/shop/checkout" });
      assertAnswer(trace, "partly observed", /from checkout-a on n1/);
    });

    it("samples both, over the nodes, and says so", async () => {
      const many = (name, last, ports) =>
        Array.from({ length: 9 }, (_, at) => appPod(`${name}-${at}`, `10.244.${at < 8 ? 1 : 2}.${last + at}`, ports));
      const objects = shop({ clients: many("shop/checkout", 100), pods: many("pay/payments", 200, [8080]) });
      const { notes, probes, state } = await probe(undefined, { objects, from: "deploy/shop/checkout" });
      assert.deepEqual(
        [state, ...notes],
        ["reaches", "3 of the 9 clients were probed", "6 of the 9 backends were probed"],
      );
      assert.ok(probes.some(({ by, to }) => by === "checkout-8" && to === "10.244.2.208"));
    });
  });

  describe("on large packets", () => {
    const losing = (...types) => failing("timed-out", ({ type, isLarge }) => isLarge && types.includes(type));

    it("finds a path that passes only small ones", async () => {
      assertAnswer(
        await probe(losing("request")),
        "partly observed",
        /only small packets pass between nodes n1 and n2/,
      );
    });

    it("names the node whose MTUs do not fit", async () => {
      const trace = await probe(losing("ping"), { fault: nodeFault("threatens", "node-mtu") });
      assertAnswer(trace, "partly observed", /only small packets .* n1 is at fault/);
    });

    it("says in its sentence that only a ping tests the replies", async () => {
      const trace = await probe(failing("timed-out", ({ type }) => type === "ping"));
      assertAnswer(trace, "reaches observed", /large replies were not tested$/);
    });

    it("is not sure from a ping alone", async () => {
      assertAnswer(await probe(losing("ping")), "unknown inferred", /by ping only small packets/);
    });

    it("takes one loss for chance", async () => {
      let count = 0;
      const trace = await probe(failing("timed-out", ({ isLarge }) => isLarge && count++ < 2));
      assertAnswer(trace, "reaches observed", /get through$/);
    });

    it("sends no request to a database, and says what it could not test", async () => {
      const objects = shop({ ports: [{ ...HTTP, name: "sql", port: 5432 }] });
      const trace = await probe(
        failing("timed-out", ({ type }) => type === "ping"),
        { objects, to: "payments.pay:5432" },
      );
      assertAnswer(trace, "reaches observed", /large packets were not tested/);
      assert.ok(!trace.probes.some(({ type }) => type === "request"));
    });
  });

  describe("where a probe proves nothing", () => {
    it("says what others could test for a client without tools, and gives the command for the rest", async () => {
      const trace = await probe(({ by }) => (by === CLIENT ? NO_TOOL : undefined));
      assertAnswer(trace, "unknown inferred", /image has no tool/);
      assert.match(trace.hop("nodes").observed.values.join(), /from pod shop\/checkout-b on n2, \S+ connects/);
      const [command] = trace.hop("nodes").problems[0].commands;
      assert.equal(
        command.join(" "),
        `kubectl debug ${CLIENT} -n shop -it --image=busybox -- nc -vv -z -w 3 payments.pay 80`,
      );
    });

    it("enters no other pod if exec is forbidden", async () => {
      const trace = await probe(() => ({ code: "forbidden", reason: "may not use pods/exec" }));
      assertAnswer(trace, "unknown inferred", /may not use pods\/exec/);
      assert.ok(trace.probes.every(({ by }) => by === CLIENT));
    });

    it("does not trust a mesh's handshake", async () => {
      const spec = { containers: [{ name: "main" }, { name: "istio-proxy" }] };
      const objects = shop({ clients: [appPod(`shop/${CLIENT}`, "10.244.1.10", [], { spec })] });
      assertAnswer(await probe(undefined, { objects }), "unknown inferred", /Istio/);
    });

    it("sends nothing by UDP", async () => {
      const trace = await probe(undefined, { to: "10.96.0.10:53/udp" });
      assertAnswer(trace, "unknown inferred", /silence on UDP/);
      assert.deepEqual(trace.probes, []);
    });

    it("doubts a name that leads elsewhere than computed", async () => {
      assertAnswer(await probe(undefined, { resolves: A }), "unknown inferred", /finds payments.pay at 10.244.2.20/);
    });

    it("sends for a node from its hostNetwork pod", async () => {
      const objects = shop({ more: [pod("ops/agent", ["192.0.2.1"], { on: "n1", hostNetwork: true })] });
      const to = `${CLUSTER_IP}:80`;
      const trace = await probe(undefined, { objects, from: "node/n1", to });
      assertAnswer(trace, "reaches observed", /get through/);
      assert.ok(trace.probes.every(({ by }) => by === "agent"));
    });
  });

  it("shows what it observed and sent in every format", async () => {
    const trace = await probe(undefined, { fault: nodeFault("blocks", "node-route") });
    const run = { source: { context: "test" }, asOf: 0, traces: [trace], unread: [] };
    const terminal = { columns: 200, hasColor: false };
    for (const text of [formatTrace(trace, false, terminal), traceMarkdown(trace, run)]) {
      assert.match(
        text,
        /observed: `?10.96.4.7:80`? connects[^]*overruled: n1 is at fault[^]*Sent from shop\/checkout-a: 1 lookup/,
      );
    }
    assert.match(formatTracesJUnit(run, false), /Sent from shop\/checkout-a/);
    assert.match(formatChecks(run, false, terminal), /Test connections decided 1\./);
    const { sent, hops } = traceDocument(trace, run);
    assert.deepEqual(
      [sent[1].to, sent[1].count, hops[0].observed.values],
      ["10.96.4.7:80", 4, ["payments.pay is 10.96.4.7"]],
    );
  });

  it("refuses files", async () => {
    assertRefused(
      await cliOn(shop(), ["trace", "deploy/checkout", "payments.pay:80", "--probe"]),
      /needs a live cluster/,
    );
  });
});

describe("probes from the apiserver", () => {
  const call = (network, more = [], options = {}) =>
    probe(network, {
      objects: calledShop([validating("guard"), ...more], options),
      from: "apiserver",
      to: "service/pay/payments",
    });
  const relayed = (outcomeOf) => (seen) => (seen.type === "relay" ? outcomeOf(seen) : undefined);
  const onlyFromPods = denying({ ingress: [{ from: [{ podSelector: {} }] }] });

  it("dials each pod at the target port, and says what that leaves out", async () => {
    const trace = await call();
    assertAnswer(trace, "reaches observed", /get through/);
    assert.deepEqual(
      trace.sent.map(({ from, to }) => `${from} ${to}`),
      ["apiserver pay/payments-a:8080", "apiserver pay/payments-b:8080"],
    );
    assert.match(trace.notes.join(), /neither the way by the ClusterIP nor their certificate/);
  });

  it("finds a firewall that passes only the Service's port", async () => {
    const trace = await call(relayed(({ port }) => (port === 443 ? "refused" : "timed-out")));
    assertAnswer(trace, "blocked observed", /port 8080 of .* time out, though port 443 gets through/);
    assert.match(trace.hop("nodes").problems[0].fix, /Allow TCP port 8080 from the control plane/);
  });

  it("tells a pod that does not listen from a firewall that rejects", async () => {
    assertAnswer(await call(() => "refused"), "blocked observed", /dies at the backend/);
    assertAnswer(await call(relayed(() => "refused")), "blocked observed", /dies between the apiserver and the pod/);
  });

  it("says if only one pod is out of reach", async () => {
    const trace = await call(relayed(({ pod }) => (pod === "payments-a" ? "timed-out" : "answered")));
    assertAnswer(trace, "partly observed", /time out/);
  });

  it("tries TLS on a server that hangs up on plain HTTP", async () => {
    const trace = await call(relayed(({ usesTLS }) => (usesTLS ? "answered" : { code: "failed", reason: "503" })));
    assertAnswer(trace, "reaches observed", /get through/);
  });

  it("settles a policy that depends on the source", async () => {
    assertAnswer(await call(undefined, [onlyFromPods]), "reaches observed", /get through/);
    assertAnswer(
      await call(
        relayed(() => "timed-out"),
        [onlyFromPods],
      ),
      "blocked observed",
      /pay\/deny may deny it/,
    );
  });

  it("does not let one apiserver vouch for another, and sends nothing twice for them", async () => {
    const trace = await call(undefined, [...controlPlane(), ...controlPlane([], 4), onlyFromPods]);
    assert.equal(trace.state, "blocked");
    assert.equal(trace.probes.length, 4);
  });

  it("is unknown without the right to pods/proxy", async () => {
    const trace = await call(relayed(() => ({ code: "forbidden", reason: "could not use pods/proxy" })));
    assertAnswer(trace, "unknown inferred", /pods\/proxy/);
  });

  it("sends no request to a port of another protocol", async () => {
    const objects = shop({ ports: [{ ...HTTP, name: "sql", port: 5432 }] });
    const trace = await probe(undefined, { objects, from: "apiserver", to: "service/pay/payments" });
    assert.equal(trace.state, "unknown");
    assert.ok(trace.probes.every(({ type }) => type !== "relay"));
  });
});
