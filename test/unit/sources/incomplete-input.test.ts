import assert from "node:assert/strict";
import { assertRefused, brief, cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import { asYAML, supportBundle, typedList, unreadIn, writeTree } from "../../support/dumps.ts";
import { calicoBlock, calicoCluster } from "../../support/networks.ts";
import {
  backend,
  configMap,
  endpoint,
  event,
  list,
  node,
  NOW,
  pod,
  selecting,
  service,
  slice,
} from "../../support/objects.ts";

const n1 = node("n1");
const web = pod("web", ["10.244.0.5"]);
const json = (...objects) => `${JSON.stringify(list(objects), undefined, 4)}\n`;
const onText = async (stdin, ...args) =>
  parseReport(await cli([...args, "-ojson", "--as-of", NOW, "-f", "-"], { stdin }));
const denied = (resource, where = "at the cluster scope", group = "") =>
  `Error from server (Forbidden): ${resource} is forbidden: User "dana" cannot list resource "${resource}" in API group "${group}" ${where}\n`;

describe("a file that records a failed read", () => {
  const scratch = useScratch();

  it("gives exit code 3, wherever the line stands", async () => {
    const yaml = asYAML(list([n1]));
    const line = denied("pods");
    for (const text of [json(n1) + line, line + json(n1), yaml + line, line + yaml, json(n1) + line + json(n1)]) {
      const { code, skipped, unread } = await onText(text, "all");
      assert.deepEqual([code, skipped.find(({ rule }) => rule === "pod-ip-order").code], [3, "forbidden"]);
      assert.equal(unreadIn({ unread }), "pods were forbidden when the input was saved");
      assert.equal((await onText(text, "all", "--allow-partial")).code, 0);
    }
  });

  const FAILURES = {
    "an older server's refusal": 'Error from server (Forbidden): User "dana" cannot list pods in project "shop"\n',
    "one forbidden namespace": denied("pods", 'in the namespace "shop"'),
    "a timeout": "Error from server (Timeout): the server was unable to return a response (get pods)\n",
    "a lost connection": "Unable to connect to the server: net/http: TLS handshake timeout\n",
    "a request that timed out": 'error: Get "https://127.0.0.1:6443/api/v1/pods": context deadline exceeded\n',
    "refused credentials": "Error from server (Unauthorized): Unauthorized\n",
    "an expired login": "error: You must be logged in to the server (Unauthorized)\n",
    "a Status in place of a list": JSON.stringify({ kind: "Status", apiVersion: "v1", status: "Failure", code: 500 }),
  };
  for (const [what, line] of Object.entries(FAILURES)) {
    it(`gives exit code 3 for ${what}, though other pods are there`, async () => {
      const { code, unread } = await onText(json(n1, web) + line, "pods");
      assert.deepEqual([code, unread.length], [3, 1]);
    });
  }

  const HARMLESS = {
    "a kind that no rule uses": denied("deployments", undefined, "apps"),
    "another group's kind of the same name": denied("pods", undefined, "metrics.k8s.io"),
    "a command in a pod":
      'Error from server (Forbidden): pods "db" is forbidden: User "dana" cannot create resource "pods/exec" in the namespace "shop"\n',
    "the logs of pods": denied("pods/log"),
    "a kind that the server does not have": 'error: the server doesn\'t have a resource type "ipaddresses"\n',
    "a broken metrics API": "Error from server (ServiceUnavailable): unable to handle it (get pods.metrics.k8s.io)\n",
    "nodes that a second try has read": denied("nodes"),
    "a namespace that a second try has read": denied("pods", 'in the namespace "default"'),
  };
  for (const [what, line] of Object.entries(HARMLESS)) {
    it(`says nothing of ${what}`, async () => {
      const { code, notes } = await onText(line + json(n1, web), "all");
      assert.deepEqual([code, notes], [0, []]);
    });
  }

  it("counts in a folder only if the file was meant to hold objects", async () => {
    const codeWith = async (name, text) => {
      const folder = writeTree(scratch(`with-${name}`), { "all.json": json(n1, web), [name]: text });
      return (await cli(["all", "-f", folder])).code;
    };
    const refused =
      "The connection to the server localhost:8080 was refused - did you specify the right host or port?\n";
    assert.equal(await codeWith("version.yaml", `clientVersion: {}\n${refused}`), 0);
    assert.equal(await codeWith("shop-pods.yaml", refused), 3);
    assert.equal(await codeWith("output", json() + denied("pods", 'in the namespace "shop"')), 3);
  });

  it("counts if the failure names no kind, though every kind is there", async () => {
    const report = await onText(FAILURES["a lost connection"] + json(n1, web, selecting()), "all");
    assert.deepEqual([report.code, unreadIn(report)], [3, "a request to the cluster failed when the input was saved"]);
  });

  it("counts where the error is all that a file holds", async () => {
    for (const name of ["pods.json", "pods.txt", "kubectl_get_pods"]) {
      const folder = writeTree(scratch(`only-${name}`), { "nodes.json": json(n1), [name]: denied("pods") });
      assert.equal((await cli(["all", "-f", folder])).code, 3, name);
      assertRefused(await cli(["all", "-f", `${folder}/${name}`]), /pods were forbidden when the input was saved/);
    }
  });

  it("gives exit code 0 where the failure lies outside the scope", async () => {
    const text = json(n1, web) + denied("pods", 'in the namespace "shop"');
    assert.equal((await onText(text, "pods", "-n", "default")).code, 0);
    assert.equal((await onText(text, "nodes")).code, 0);
  });

  it("is told from a bundle that only asked for a kind which the cluster lacks", async () => {
    const codeWith = async (name, file, message) => {
      const more = { [`cluster-resources/${file}-errors.json`]: JSON.stringify({ shop: message }) };
      return (await cli(["all", "-f", writeTree(scratch(name), supportBundle([n1, web, selecting()], { more }))])).code;
    };
    assert.equal(await codeWith("a", "pods", "context deadline exceeded"), 3);
    assert.equal(await codeWith("b", "endpointslices", "the server could not find the requested resource"), 0);
  });
});

describe("one page of a list", () => {
  const page = JSON.stringify({ ...typedList("Pod", [web]), metadata: { continue: "more" } });

  it("gives exit code 3, also with --complete", async () => {
    for (const flags of [[], ["--complete"]]) {
      const report = await onText(page + json(n1), "pods", ...flags);
      assert.deepEqual([report.code, unreadIn(report)], [3, "standard input is only one page of a list"]);
    }
  });
});

describe("a malformed object of a CNI", () => {
  it("gives exit code 3", async () => {
    const broken = calicoBlock("10.244.9.0/26", "n1", {}, { allocations: "many" });
    assert.equal((await reportOn(calicoCluster(), ["pools"])).code, 0);
    const report = await reportOn([...calicoCluster(), broken], ["pools"]);
    assert.equal(report.code, 3);
    assert.match(unreadIn(report), /a malformed .* was left out/);
  });
});

describe("a backup, whose objects lack their status", () => {
  const bare = (object) => ({ ...object, status: undefined });
  const served = [selecting({ type: "LoadBalancer" }), slice("web", [endpoint("10.244.0.5", "web-1")])];
  const backup = [n1, backend("web-1", ["10.244.0.5"]), ...served].map(bare);

  it("has its pods and nodes passed over, and nothing concluded about endpoints or load balancers", async () => {
    for (const flags of [[], ["--complete"]]) {
      const report = await reportOn(backup, ["all", ...flags]);
      assert.deepEqual(brief(report), []);
      assert.deepEqual(
        report.passedOver.map(({ kind, reason }) => `${kind} ${reason}`),
        ["Pod without status", "Node without status"],
      );
      const { reason } = report.skipped.find(({ rule }) => rule === "service-endpoint-stale");
      assert.equal(reason, "the input holds pods without their status");
      const { code, verdict } = await reportOn(backup, ["services", "web", ...flags]);
      assert.deepEqual([code, verdict.state], [3, "unknown"]);
    }
  });
});

describe("a file with only some of the nodes", () => {
  const twins = ["a", "b"].map((name) => pod(name, ["10.244.1.5"], { on: "n2" }));
  const stale = pod("agent", ["192.0.2.99"], { hostNetwork: true });

  it("has the pods of the absent nodes judged without their nodes, and the others with theirs", async () => {
    const report = await reportOn([n1, stale, ...twins]);
    const expected = ["error pod-ip-duplicate a", "error pod-host-network-ip agent", "error pod-ip-duplicate b"];
    assert.deepEqual([brief(report), report.passedOver], [expected, []]);
    const { reason, objects } = report.skipped.find(({ rule }) => rule === "pod-host-ip");
    assert.deepEqual([reason, objects.count], ["the input may lack some nodes", 2]);

    const snapshot = await cliOn([n1, stale, ...twins], ["snapshot"]);
    const later = await onText(snapshot.stdout, "all");
    assert.deepEqual([later.findings, later.skipped], [report.findings, report.skipped]);
  });

  it("is told from a cluster that has just lost a node by --complete", async () => {
    const others = ["c", "d", "e"].map((name, index) => pod(name, [`10.244.0.${index + 5}`]));
    const report = await reportOn([n1, ...others, ...twins], ["all", "--complete"]);
    assert.deepEqual([brief(report), report.passedOver], [[], [{ kind: "Pod", reason: "node not found", count: 2 }]]);
  });
});

describe("a run in which nothing is judged", () => {
  const RUNS = {
    "every pod is finished": [[n1, pod("job", [], { status: { phase: "Succeeded" } })], ["pods"], 0],
    "the only rule lacks an input": [[service("web", ["10.96.0.5"])], ["all", "--rule=service-cluster-ip-range"], 3],
    "no object matches": [[n1], ["nodes", "-l", "a=b"], 0],
  };
  for (const [why, [objects, args, expected]] of Object.entries(RUNS)) {
    it(`says so where ${why}`, async () => {
      const { code, stdout } = await cliOn(objects, args);
      assert.equal(code, expected);
      assert.match(stdout, /inspected: nothing was judged\./);
      const junit = (await cliOn(objects, [...args, "-ojunit"])).stdout;
      assert.match(junit, new RegExp(`<testsuites [^>]*failures="0" errors="${expected === 3 ? 1 : 0}"`));
    });
  }
});

describe("a malformed object that only adds evidence", () => {
  const scratch = useScratch();
  const stale = pod("agent", ["192.0.2.99"], { hostNetwork: true });

  it("is left out, and the report says so", async () => {
    const events = [event(web, "A", "", "yesterday"), event(web, "B", ["a list"])];
    const report = await reportOn([n1, ...events, configMap("kube-system/kube-proxy", []), stale]);
    assert.deepEqual(brief(report), ["error pod-host-network-ip agent"]);
    const said = `${unreadIn(report)} ${report.notes.join()}`;
    assert.match(said, /2 malformed events were left out \(in Event ".*", lastTimestamp should be a time\)/);
    assert.match(said, /a malformed ConfigMap was left out/);
  });

  it("does not stop the run when its file in a dump is cut short, unless that file also holds pods", async () => {
    const withEvents = (name, ...objects) =>
      cli([
        "all",
        "-ojson",
        "-f",
        writeTree(scratch(name), { "all.json": json(n1, web), "shop/events.json": json(...objects).slice(0, -40) }),
      ]);
    const events = [event(web, "A"), event(web, "B")];
    assert.match(parseReport(await withEvents("a", ...events)).notes.join(), /events\.json is JSON that ends/);
    assertRefused(await withEvents("b", stale, ...events), /events\.json is .*JSON/);
  });
});

describe("a loss that only its surroundings show", () => {
  const scratch = useScratch();
  const typed = (kind, items) => `${JSON.stringify({ apiVersion: "v1", kind: `${kind}List`, items }, undefined, 4)}\n`;
  const logOf = (name) =>
    ["START", "END"].map((edge) => `==== ${edge} logs for container main of pod default/${name} ====\n`).join("");

  it("gives exit code 3 for a dump that ends between two logs", async () => {
    const lists = typed("Node", [node("n1")]) + typed("Pod", [pod("a", ["10.244.0.5"]), pod("b", ["10.244.0.6"])]);
    const codeOn = async (stdin) => (await cli(["pods", "-f", "-"], { stdin })).code;
    assert.equal(await codeOn(lists + logOf("a")), 3);
    assert.equal(await codeOn(lists + logOf("a") + logOf("b")), 0);
    assert.equal(await codeOn(lists), 0);
  });

  it("gives exit code 3 for a packed file of any name, if the pods are nowhere else", async () => {
    scratch("part1", typed("Node", [node("n1")]) + typed("Service", [service("web", ["10.96.0.5"])]));
    scratch("part2", Buffer.from("fd377a585a000004e6d6b446", "hex"));
    const { code, stdout } = await cli(["all", "-f", scratch()]);
    assert.equal(code, 3);
    assert.match(stdout, /part2\s+is\s+packed\s+with\s+xz/);
    scratch("part3", typed("Pod", [pod("a", ["10.244.0.5"])]));
    assert.equal((await cli(["all", "-f", scratch()])).code, 0);
  });
});
