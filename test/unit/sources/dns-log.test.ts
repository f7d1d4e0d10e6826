import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Readable } from "node:stream";
import fc from "fast-check";
import { loopIn, savedLoop } from "../../../src/resources/core/dns-loop.ts";
import { withoutLogs } from "../../../src/sources/files/parse/text.ts";
import { cli, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { corefile, dnsPod, dnsService, dnsSlice, FORWARD, KUBERNETES, runningDNS, server } from "../../support/dns.ts";
import { node, pod } from "../../support/objects.ts";
import { unready } from "../../support/serving.ts";
import { WatchOutput } from "../../support/watch.ts";

const LOOP = '[FATAL] plugin/loop: Loop (127.0.0.1:40001 -> :53) detected for zone ".", see the manual';
const LOG = `[INFO] token=hunter2\n${LOOP}\n`;
const SWEEP = ["services", "-n", "kube-system", "-ojson"];

const waiting = (reason = "Error", message = undefined) =>
  unready({ waiting: { reason: "CrashLoopBackOff" } }, { lastState: { terminated: { reason, message } } });
const replica = (number, status = waiting()) => {
  const { metadata, ...rest } = dnsPod(status);
  return {
    ...rest,
    metadata: { ...metadata, name: `coredns-${number}`, uid: number > 1 ? `${number}` : metadata.uid },
  };
};
const around = [node("n1"), pod("client", ["10.244.1.6"]), corefile(server(KUBERNETES, FORWARD, "loop"))];
const down = (...pods) => [...around, dnsService, dnsSlice(false), ...pods];
const dnsRules = ({ stdout }) =>
  JSON.parse(stdout).findings.flatMap(({ rule }) => (rule.startsWith("service-dns") ? rule : []));

describe("the line that names a loop", () => {
  it("is known in each wording", () => {
    assert.deepEqual(loopIn(LOG), { zone: "." });
    assert.deepEqual(loopIn('[FATAL] plugin/loop: Forwarding loop detected in "a.example." zone.'), {
      zone: "a.example.",
    });
    assert.deepEqual(loopIn('12:00 [FATAL] plugin/loop: Seen "HINFO IN 1.2." more than twice, loop detected'), {
      zone: undefined,
    });
    assert.equal(loopIn("[FATAL] plugin/loop: something else"), undefined);
  });

  it("gives only a plain zone, which a snapshot keeps", () => {
    const keepsPlainZone = fc.property(fc.string(), fc.string(), (before, zone) => {
      const loop = loopIn(before + LOOP.replace('"."', () => `"${zone}"`));
      assert.match(loop.zone ?? "", /^[\w.-]*$/);
      assert.deepEqual(loopIn(savedLoop(loop)), loop);
    });
    fc.assert(keepsPlainZone, { seed: 1 });
  });
});

describe("the logs of DNS pods in a cluster", function () {
  this.timeout(30_000);
  const against = useFakeServer();

  async function run(objects, words, answer = (_, response) => response.end(LOG)) {
    const logs = [1, 2, 3].map((number) => [`/api/v1/namespaces/kube-system/pods/coredns-${number}/log`, answer]);
    const result = await against({ ...servedCluster(objects), ...Object.fromEntries(logs) }, words);
    return {
      ...result,
      logReads: result.requests.map(({ url }) => url).filter(({ pathname }) => pathname.endsWith("/log")),
    };
  }

  it("are read for two crashed pods at most, and only at their ends", async () => {
    const result = await run(
      down(replica(1), replica(2, unready({ terminated: { reason: "Error" } })), replica(3)),
      SWEEP,
    );
    assert.deepEqual(dnsRules(result), ["service-dns-config"]);
    assert.deepEqual(result.logReads.map(({ search }) => search).sort(), [
      "?container=main&previous=true&tailLines=5&limitBytes=16384",
      "?container=main&tailLines=5&limitBytes=16384",
    ]);
  });

  const withoutUse = {
    "pods that run": [...around, ...runningDNS],
    "a pod that ran out of memory": down(replica(1, waiting("OOMKilled"))),
    "a pod without its image": down(replica(1, unready({ waiting: { reason: "ImagePullBackOff" } }))),
    "a pod whose termination message names the loop": down(replica(1, waiting("Error", LOG))),
  };
  for (const [situation, objects] of Object.entries(withoutUse)) {
    it(`are left alone for ${situation}`, async () => {
      const { logReads, stdout } = await run(objects, ["snapshot", "-A"]);
      assert.deepEqual(logReads, []);
      assert.match(stdout, /coredns-1/);
    });
  }

  it("are not read again each time that a watch sees a change", async () => {
    const routes = {
      ...servedCluster(down(replica(1))),
      "/api/v1/namespaces/kube-system/pods/coredns-1/log": (_, response) => response.end(LOG),
    };
    let hasAskedSecond = false;
    routes["/api/v1/namespaces/kube-system/pods/coredns-2/log"] = (_, response) => {
      hasAskedSecond = true;
      response.end(LOG);
    };
    const watches = [];
    for (const path of ["/api/v1/pods", "/api/v1/namespaces/kube-system/pods"]) {
      const list = routes[path];
      routes[path] = (query, response) => {
        if (!query.has("watch")) return { ...list(query), metadata: { resourceVersion: "1" } };
        watches.push(response);
        response.flushHeaders();
      };
    }
    const output = new WatchOutput();
    const stopping = new AbortController();
    const running = against(routes, [...SWEEP, "-w", "--rule=service-dns-config"], {
      written: output,
      signal: stopping.signal,
    });
    try {
      await output.untilChange("ADDED service-dns-config kube-system/kube-dns");
      const second = replica(2);
      const object = { ...second, metadata: { ...second.metadata, resourceVersion: "2" } };
      for (const watch of watches) watch.write(`${JSON.stringify({ type: "ADDED", object })}\n`);
      await output.until("the second pod's log", () => hasAskedSecond);
    } finally {
      stopping.abort();
    }
    const { requests } = await running;
    assert.equal(requests.filter(({ url }) => url.pathname.endsWith("coredns-1/log")).length, 1);
  });

  it("give a trace its reason", async () => {
    const { code, stdout } = await run(down(replica(1)), ["trace", "pod/client", "https://example.com", "-ojson"]);
    assert.equal(code, 1);
    assert.match(stdout, /in a loop[^]*resolvConf/);
  });

  for (const [where, status] of Object.entries({ log: waiting(), "termination message": waiting("Error", LOG) })) {
    it(`leave a snapshot with the loop in a ${where}, and with none of its text`, async () => {
      const { stdout } = await run(down(replica(1, status)), ["snapshot", "-A"]);
      assert.doesNotMatch(stdout, /hunter2|40001/);
      assert.deepEqual(dnsRules(await cli([...SWEEP, "-f", "-"], { stdin: stdout })), ["service-dns-config"]);
    });
  }

  for (const status of [400, 401, 403, 404, 500]) {
    it(`leave the finding on the crashes after a ${status}`, async () => {
      const result = await run(down(replica(1)), SWEEP, (_, response) => response.writeHead(status).end());
      assert.deepEqual([result.code, dnsRules(result)], [1, ["service-dns-down"]]);
      assert.equal(/pods\/log/.test(result.stdout + result.stderr), status === 401 || status === 500);
    });
  }
});

describe("the logs of DNS pods in files", () => {
  const scratch = useScratch();
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: down(replica(1)) });
  const marked = (log) => {
    const marker = (word) => `==== ${word} logs for container coredns of pod kube-system/coredns-1 ====\n`;
    return `${marker("START")}${log}${marker("END")}`;
  };

  it("are found in a dump on one stream", async () => {
    const rulesWith = async (log) => dnsRules(await cli([...SWEEP, "-f", "-"], { stdin: `${list}\n${marked(log)}` }));
    assert.deepEqual(await rulesWith(LOG), ["service-dns-config"]);
    assert.deepEqual(await rulesWith("panic\n"), ["service-dns-down"]);
  });

  it("have the same end, however the stream is cut", async () => {
    const log = "a line\n".repeat(1000) + LOG;
    const bytes = Buffer.from(`{}\n${marked(log)}`);
    const hasSameEnd = fc.asyncProperty(fc.integer({ min: 20, max: 5000 }), async (size) => {
      const count = Math.ceil(bytes.length / size);
      const pieces = Array.from({ length: count }, (_, index) => bytes.subarray(index * size, (index + 1) * size));
      const ends = [];
      const onLogEnd = ({ name }, end) => ends.push([name, end.toString()]);
      await Readable.from(withoutLogs(Readable.from(pieces), { onLogEnd })).toArray();
      assert.deepEqual(ends, [["coredns-1", log.slice(-2048)]]);
    });
    await fc.assert(hasSameEnd, { seed: 1, numRuns: 20 });
  });

  const places = {
    "kube-system/coredns-1/logs.txt": "service-dns-config",
    "cluster-resources/pods/logs/kube-system/coredns-1/coredns.log": "service-dns-config",
    "namespaces/kube-system/pods/coredns-1/coredns/coredns/logs/current.log": "service-dns-config",
    "cluster-resources/pods/logs/kube-system/coredns-1/coredns-previous.log": "service-dns-down",
    "kube-system/coredns-2/logs.txt": "service-dns-down",
  };
  for (const [index, [place, rule]] of Object.entries(places).entries()) {
    it(`give ${rule} with a loop in ${place}`, async () => {
      const dump = join(dirname(scratch("anchor", "")), `dump-${index}`);
      mkdirSync(dirname(join(dump, place)), { recursive: true });
      writeFileSync(join(dump, "all.json"), list);
      writeFileSync(join(dump, place), "a line\n".repeat(50_000) + LOG);
      assert.deepEqual(dnsRules(await cli([...SWEEP, "-f", dump])), [rule]);
    });
  }
});
