import assert from "node:assert/strict";
import { freePorts } from "../../cluster/processes.ts";
import { cli, useScratch } from "../../support/cli.ts";
import { list, node, pod } from "../../support/objects.ts";

describe("completion", () => {
  const scratch = useScratch();
  const lines = async (words, env) => {
    const { code, stdout, stderr } = await cli(["__complete", ...words], { env });
    assert.deepEqual([code, stderr], [0, ""]);
    return stdout.trim().split("\n");
  };
  /** The last word of the line is the one being completed. */
  const offered = async (line, env) =>
    (await lines(line.split(" "), env)).map((entry) => entry.split("\t")[0]).join(" ");

  const fixed = {
    no: "nodes :4",
    "-A se": "services :4",
    "help v": "version :4",
    "pods --all": "--all-namespaces --all-contexts --allow-partial :4",
    "version -": "--output --help :4",
    "pods -o ": "table wide json yaml junit markdown html prometheus :4",
    "pods -o=j": "json junit :4",
    "all --fail-on=n": "never :4",
    "rules pod-host": "pod-host-ip pod-host-network-ip pod-host-port-clash pod-hosts-file :4",
    "rules pod-host-ip ": ":4",
    "all ": ":4",
    "explain ": "pod node service ingress httproute grpcroute tlsroute tcproute udproute gateway route :4",
    "preflight ": ":0",
    "ip ": ":4",
    "snapshot -o ": "json yaml :4",
    "rules -o j": "json :4",
    "nodes --skip-rule node-ip-u": "node-ip-unmatched :4",
    "nodes --rule pod": ":4",
    "pods --rule pod-host-ip,pod-host-": "pod-host-ip,pod-host-network-ip pod-host-ip,pod-host-port-clash :4",
    "all --pod-cidrs ": "used ignored :4",
    "all --baseline ": ":0",
    "pods --grace ": ":4",
    "pods -f ": ":0",
    "pods --kubeconfig=": ":0",
    "nonsense ": ":4",
    "pods --nonsense ": ":4",
  };
  for (const [line, expected] of Object.entries(fixed)) {
    it(`of "${line}" is ${expected}`, async () => assert.equal(await offered(line), expected));
  }

  it("describes commands, and starts with them", async () => {
    assert.match((await lines([]))[0], /^trace\tFollow one connection/);
  });

  it("offers the contexts of the kubeconfig in use", async () => {
    const [first, second] = ["dev", "prod"].map((name) => scratch(name, { contexts: [{ name }] }));
    assert.equal(await offered("pods --context ", { KUBECONFIG: first }), "dev :4");
    assert.equal(await offered(`pods --kubeconfig ${second} --context `, { KUBECONFIG: first }), "prod :4");
  });

  it("offers the names and namespaces in the files, but none twice and none that would break the protocol", async () => {
    const file = scratch(
      "cluster.json",
      list([node("n1"), pod("shop/web"), pod("shop/db"), pod("blog/web"), pod("blog/x\n:0")]),
    );
    assert.equal(await offered(`pods -f ${file} `), "web db :4");
    assert.equal(await offered(`pods -f ${file} -n shop web `), "db :4");
    assert.equal(await offered(`pods -f ${file} -n `), "shop blog :4");
    assert.equal(await offered(`no -f ${file} `), "n1 :4");
    assert.equal(await offered(`pods -f ${file} shop/web shop/`), "shop/db :4");
    assert.equal(await offered(`pods -f ${file} -A po/blog/`), "po/blog/web :4");
    assert.equal(await offered(`explain -f ${file} pod/blog/`), "pod/blog/web :4");
    assert.equal(await offered(`explain -f ${file} pod blog/`), "blog/web :4");
  });

  it("offers names only where, and as, the command takes them", async () => {
    const file = scratch("cluster.json", list([node("n1"), pod("web"), pod("db")]));
    assert.equal(await offered(`pods -f ${file} po/db pod/`), "pod/web :4");
    assert.equal(await offered(`nodes -f ${file} -A `), "n1 :4");
    for (const rest of ["node/", "-A ", "-l app=web "]) assert.equal(await offered(`pods -f ${file} ${rest}`), ":4");
  });

  it("offers nothing, silently, without a cluster", async () => {
    const server = `https://127.0.0.1:${(await freePorts(1))[0]}`;
    const config = {
      "current-context": "a",
      contexts: [{ name: "a", context: { cluster: "a" } }],
      clusters: [{ name: "a", cluster: { server } }],
    };
    assert.equal(await offered("pods "), ":4");
    assert.equal(await offered("pods ", { KUBECONFIG: scratch("down", config) }), ":4");
  });
});
