import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:net";
import { Readable } from "node:stream";
import { parseXml } from "@rgrove/parse-xml";
import { split } from "shlex";
import { run } from "../../src/cli/run.ts";
import { ControlPlane } from "../cluster/control-plane.ts";
import { inWorkspace } from "../cluster/workspace.ts";
import { brief, cli, parseReport, useScratch } from "../support/cli.ts";
import { apiServerSlice, createWithStatus, grant } from "../support/live.ts";
import { flannelNode, pod, service } from "../support/objects.ts";
import { useChromium, useReal } from "../support/tiers.ts";

/** A credential plugin that logs when it starts and ends. */
const LOGIN = `
const { appendFileSync } = require("node:fs");
const [log, ms] = process.argv.slice(1);
appendFileSync(log, "(");
setTimeout(() => {
  appendFileSync(log, ")");
  const { apiVersion } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
  console.log(JSON.stringify({ apiVersion, kind: "ExecCredential", status: { token: "admin-token" } }));
}, Number(ms));`;

const COPIES = Array.from({ length: 10 }, (_, n) => `copy-${n}`);

describe("three apiservers, of which one is stopped", function () {
  this.timeout(120_000);
  const scratch = useScratch();
  let east, west, kubeconfig;

  useReal(() =>
    inWorkspace(async (all) => {
      const start = async (options) => {
        const plane = await ControlPlane.onLoopback(options);
        all.onClose(() => plane.stop());
        return plane;
      };
      east = await start();
      west = await start({ apiserverFlags: ["--service-cluster-ip-range=10.96.0.0/20"] });
      const stopped = await start();
      const authorityOf = ({ certificate }) => ({ "certificate-authority-data": readFileSync(certificate, "base64") });
      // A real apiserver cannot be made to take connections and never answer.
      const silent = createServer((socket) => socket.resume().unref()).listen(0, "127.0.0.1");
      await once(silent, "listening");
      all.onClose(async () => void silent.close());
      writeKubeconfig({
        east: { server: east.server, ...authorityOf(east) },
        // The same cluster, by another address.
        tunnel: {
          server: east.server.replace("127.0.0.1", "[::ffff:127.0.0.1]"),
          "tls-server-name": "kubernetes",
          ...authorityOf(east),
        },
        west: { server: west.server, ...authorityOf(west) },
        stopped: { server: stopped.server, ...authorityOf(stopped) },
        silent: { server: `https://127.0.0.1:${silent.address().port}` },
      });
      await stopped.stop();
      await addObjects();
      return { stop: () => all.close() };
    }),
  );

  function writeKubeconfig(clusters) {
    const exec = (interactiveMode, ms) => ({
      exec: {
        apiVersion: "client.authentication.k8s.io/v1",
        command: process.execPath,
        args: ["-e", LOGIN, scratch("logins"), String(ms)],
        interactiveMode,
      },
    });
    const users = {
      ...Object.fromEntries(["admin", "guest", "limited"].map((name) => [name, { token: `${name}-token` }])),
      prompting: exec("IfAvailable", 300),
      quiet: exec("Never", 3000),
      hanging: exec("IfAvailable", 100_000),
    };
    const contexts = [
      ...Object.keys(clusters).map((name) => [name, name, "admin"]),
      ...COPIES.map((name) => [name, "east", "admin"]),
      ["hanging", "east", "hanging"],
      ["guest", "west", "guest"],
      ["limited", "west", "limited"],
    ];
    kubeconfig = scratch("kubeconfig", {
      apiVersion: "v1",
      kind: "Config",
      clusters: Object.entries(clusters).map(([name, cluster]) => ({ name, cluster })),
      users: Object.entries(users).map(([name, user]) => ({ name, user })),
      contexts: contexts.map(([name, cluster, user]) => ({ name, context: { cluster, user } })),
    });
  }

  /** Both have a pod at 10.244.1.2. Only east has a fault. */
  async function addObjects() {
    const nodePort = { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] };
    await createWithStatus(
      east,
      flannelNode("n1", ["10.244.1.0/24"]),
      pod("web", ["10.244.1.2"]),
      pod("stray", ["10.0.9.9"]),
    );
    await createWithStatus(
      west,
      flannelNode("n2", ["10.244.1.0/24"], { addresses: ["10.1.0.2"] }),
      pod("db", ["10.244.1.2"], { on: "n2" }),
    );
    await east.create(apiServerSlice());
    await west.create(apiServerSlice(), service("door", [], nodePort));
    await grant(west, [{ apiGroups: [""], resources: ["pods"], verbs: ["list"] }]);
  }

  const plugin = (words, options) => east.plugin(split(words), { env: { KUBECONFIG: kubeconfig }, ...options });
  const document = async (words, options) => parseReport(await plugin(`${words} -ojson`, options));
  const contextsOf = (documents) => documents.map(({ source }) => source.context);

  for (const command of ["pods", "nodes", "services", "pools", "all"]) {
    it(`gives with ${command} the report that each context gives alone`, async () => {
      const flags = "-A --grace=0 --as-of=2100-01-01T00:00:00Z";
      const { kind, reports, failures } = await document(`${command} ${flags} --contexts=east,stopped,west`);
      const alone = async (context) =>
        JSON.parse((await plugin(`${command} ${flags} --context=${context} -ojson`)).stdout);
      assert.equal(kind, "ReportList");
      assert.deepEqual(reports, [await alone("east"), await alone("west")]);
      assert.deepEqual(
        failures.map(({ context }) => context),
        ["stopped"],
      );
      assert.match(failures[0].reason, /refused/);
    });
  }

  const EXIT_CODES = {
    "pods --contexts=east,stopped": 1,
    "pods --contexts=west,stopped": 3,
    "pods --contexts=west,guest": 3,
    "pods --contexts=west,limited": 3,
    "pods --contexts=west,silent --request-timeout=3s": 3,
    "pods --contexts=west,stopped --allow-partial": 0,
    "pods --contexts=west": 0,
    "pods --contexts=stopped,guest": 2,
    "pools --contexts=west,stopped --reserved=vpn=10.96.1.0/24": 1,
    "ranges --contexts=east,west": 0,
    "ranges --contexts=east,limited": 3,
    "ranges --context=limited": 0,
    "ranges --context=limited --free=/16 --within=10.0.0.0/8": 3,
    "ip 10.244.1.2 --contexts=east,stopped": 3,
    "ip 10.9.9.9 --contexts=east,west": 0,
    "ip 10.244.1.2 --contexts=east,limited": 3,
  };
  for (const [words, expected] of Object.entries(EXIT_CODES)) {
    it(`exits ${expected} for ${words}`, async () => {
      const { code, stdout, stderr } = await plugin(words.startsWith("pods") ? `${words} --grace=0` : words);
      assert.equal(code, expected, stdout + stderr);
    });
  }

  it("starts the table with a line for each context, and gives one cluster's findings once", async () => {
    const { stdout } = await plugin("pods --grace=0 --contexts=west,east,tunnel,stopped,limited");
    const [header, ...lines] = stdout.split("\n\n")[0].split("\n");
    assert.match(header, /^CONTEXT +RESULT/);
    const expected = [
      /^west +no findings/,
      /^east +1 /,
      /^tunnel +1 .* east$/,
      /^stopped +NOT INSPECTED$/,
      /^limited +PARTIAL.* west$/,
    ];
    assert.equal(lines.length, expected.length);
    for (const [index, pattern] of expected.entries()) assert.match(lines[index], pattern);
    assert.equal(stdout.match(/^pod-ip-outside-cidr$/gm).length, 1);
    assert.match(stdout, /== limited ==\nNot checked:[^]*== stopped ==\nNot inspected:/);
  });

  it("suggests commands that reach the cluster of the finding", async () => {
    const { reports } = await document("pools --contexts=east,west --reserved=vpn=10.96.1.0/24");
    const rangeShownBy = async ({ findings }) => {
      const [, ...words] = split(findings[0].commands[0]);
      return /10\.96\.0\.0\/\d+/.exec(await east.kubectl(words, { env: { KUBECONFIG: kubeconfig } }))[0];
    };
    assert.deepEqual(await Promise.all(reports.map(rangeShownBy)), ["10.96.0.0/16", "10.96.0.0/20"]);
  });

  it("writes JUnit with suites for each context, and an error for the one that is stopped", async () => {
    const { root } = parseXml(
      (await plugin("pods --grace=0 --rule=pod-ip-outside-cidr --contexts=east,west,stopped -ojunit")).stdout,
    );
    const suites = root.children.filter(({ name }) => name === "testsuite").map(({ attributes }) => attributes);
    assert.deepEqual(
      suites.map(({ name, failures, errors }) => `${name} ${failures} ${errors}`),
      ["east/pod-ip-outside-cidr 1 0", "west/pod-ip-outside-cidr 0 0", "stopped/input 0 1"],
    );
  });

  it("names each cluster in Markdown, and the one that is stopped", async () => {
    const { code, stdout } = await plugin("pods --grace=0 --contexts=east,west,stopped -omarkdown");
    assert.equal(code, 1);
    assert.match(stdout, /^\| east \| 1 error \|.*\n\| west \| no findings \|.*\n\| stopped \| NOT INSPECTED \|/m);
    assert.match(stdout, /^## `east`\n\n- \*\*Cluster:\*\* context "east"\n- \*\*Kubernetes:\*\* v1\./m);
    assert.match(stdout, /^## `stopped`\n\nNot inspected: /m);
  });

  describe("in Chromium", () => {
    let browser;
    useChromium((started) => (browser = started));

    for (const [command, expectedCode] of [
      ["all -A --grace=0", 1],
      ["ranges", 3],
    ]) {
      it(`shows "${command}" as one page, with each context's plan and what they share`, async () => {
        const { code, stdout } = await plugin(`${command} --contexts=east,tunnel,west,stopped -ohtml`);
        const page = await browser.newPage();
        await page.goto(`file://${scratch("report.html", stdout)}`);
        const textOf = (id) => page.locator(`#${id}`).innerText();
        assert.equal(code, expectedCode);
        assert.match(await textOf("summary"), /tunnel.*same as east[^]*stopped.*NOT INSPECTED/);
        assert.deepEqual(await page.locator("#plan .of-context").allTextContents(), ["east", "west"]);
        assert.match(await textOf("plan"), /Between clusters[^]*10\.96\.0\.0\/20 \(Services\) of west/);
        assert.match(await textOf("not-checked"), /stopped\s+Not inspected: /);
        if (command === "ranges") return;

        await page.getByLabel("Context").selectOption("west");
        await page.getByRole("status").getByText("filter").waitFor();
        assert.doesNotMatch(await textOf("findings"), /stray/);
        await page.getByLabel("Context").selectOption("east");
        await page.getByText("pod default/stray", { exact: true }).waitFor();
      });
    }
  });

  it("warns in a diff of one cluster's snapshot with another cluster", async () => {
    const saved = scratch("east.json", (await plugin("snapshot -A --context=east")).stdout);
    assert.match((await plugin(`diff ${saved} --context=west`)).stderr, /^warning: these are two different clusters/);
    assert.equal((await plugin(`diff ${saved} --context=tunnel`)).stderr, "");
  });

  it("accepts by a baseline only what the same context had", async () => {
    const pools = "pools --reserved=vpn=10.96.1.0/24";
    const record = async (name, flags) => `--baseline=${scratch(name, (await plugin(`${pools} ${flags}`)).stdout)}`;
    const both = await record("both.yaml", "--contexts=east,west,stopped -oyaml");
    assert.equal((await plugin(`${pools} --contexts=east,west ${both}`)).code, 0);
    assert.equal((await plugin(`${pools} --context=west ${both}`)).code, 0);
    assert.equal((await plugin(`${pools} --context=copy-0 ${both}`)).code, 1);

    const alone = await record("alone.json", "--context=east -ojson");
    assert.equal((await plugin(`${pools} --context=tunnel ${alone}`)).code, 0);
    const { code, stderr } = await plugin(`${pools} --context=west ${alone}`);
    assert.deepEqual([code, /it is of another cluster/.test(stderr)], [2, true]);

    const stored = `--baseline=${process.cwd()}/test/samples/report-list-v1.json`;
    for (const ofEast of [alone, stored]) {
      const { code, reports } = await document(`${pools} --contexts=east,west ${ofEast}`);
      assert.deepEqual(reports.map(brief), [["warning pool-overlap kubernetes"], ["warning pool-overlap kubernetes"]]);
      assert.deepEqual([code, ...reports.map(({ findings }) => findings[0].accepted)], [1, true, undefined]);
      assert.match(reports[1].notes.join(), /baseline has no report of this context/);
    }
  });

  it("lists what clusters share, but no overlap of a cluster with itself", async () => {
    const { kind, plans, overlaps, aliases } = await document("ranges --contexts=east,tunnel,west,stopped");
    assert.deepEqual([kind, contextsOf(plans)], ["AddressPlanList", ["east", "tunnel", "west"]]);
    assert.deepEqual(aliases, [{ context: "tunnel", sameClusterAs: "east" }]);
    assert.deepEqual(
      overlaps.map(
        ({ cidr, ranges }) => `${cidr}: ${ranges.map((range) => `${range.context} ${range.cidr}`).join(", ")}`,
      ),
      ["10.96.0.0/20: east 10.96.0.0/16, west 10.96.0.0/20", "10.244.1.0/24: east 10.244.1.0/24, west 10.244.1.0/24"],
    );
    assert.deepEqual((await document("ranges --contexts=east,tunnel")).overlaps, []);
    assert.match((await plugin("ranges --contexts=east,limited")).stdout, /^Not compared: .* limited\.$/m);
    assert.match(
      (await plugin("ranges --contexts=east,west")).stdout,
      /^10.244.1.0\/24 is in:\n.*node n1.* east\n.*node n2.* west$/m,
    );
  });

  it("calls no block free while a range is unknown, unless that is allowed", async () => {
    const words = "ranges --contexts=east,west,stopped --free=/16 --within=10.0.0.0/8 --reserved=vpn=10.2.0.0/16";
    const { code, free, unknownRanges } = await document(words);
    assert.deepEqual([code, free], [3, []]);
    const accepted = await document(`${words} --allow-partial`);
    assert.deepEqual([accepted.code, accepted.free[0]], [0, "10.3.0.0/16"]);
    assert.deepEqual(
      unknownRanges.map(({ context }) => context),
      ["stopped", "east", "west"],
    );
    assert.match(
      (await plugin(`${words} --allow-partial`)).stdout,
      /^ +10.3.0.0\/16$[^]*^ +east, west: the cluster CIDR is unknown/m,
    );
  });

  it("looks up the addresses of a log in every cluster", async () => {
    const input = "SRC=10.244.1.2 DST=10.1.0.2 SPT=40000 DPT=30080\nfrom 10.9.9.9";
    const { lookups } = await document("ip - --contexts=east,west,stopped", { input });
    assert.deepEqual(
      lookups.map(({ source, query, holders }) =>
        [source.context, query, ...holders.map(({ object }) => object.name)].join(" "),
      ),
      [
        "east 10.244.1.2 web",
        "east 10.1.0.2",
        "east 10.9.9.9",
        "west 10.244.1.2 db",
        "west 10.1.0.2 door n2",
        "west 10.9.9.9",
      ],
    );
    const { stdout } = await plugin("ip - --contexts=east,west,stopped", { input });
    assert.match(
      stdout,
      /^east +holds 1 of 3\nwest +holds 2 of 3$[^]*that was read holds this address:\n +10.9.9.9\n/m,
    );
  });

  it("makes the same requests for many addresses as for one range", async () => {
    const requests = async (addresses) =>
      (await plugin(`ip ${addresses} --context=west -v=6`)).stderr.match(/^GET \S+/gm).sort();
    assert.deepEqual(await requests("10.244.1.2 10.1.0.2:30080 10.96.0.0/16 fd00::1"), await requests("10.96.0.0/16"));
  });

  it("reads four clusters at a time", async () => {
    let waiting = 0;
    let most = 0;
    let fill;
    const filled = new Promise((resolve) => (fill = resolve));
    // Each cluster's findings are confirmed after a pause, in which its objects stay in memory.
    const sleep = async () => {
      most = Math.max(most, ++waiting);
      if (waiting === 4) fill();
      await filled;
      await new Promise((resolve) => setTimeout(resolve, 500));
      waiting--;
    };
    const words = "pods --contexts=copy-* --grace=0 -ojson";
    const { reports } = parseReport(await cli(words.split(" "), { env: { KUBECONFIG: kubeconfig }, sleep }));
    assert.deepEqual([contextsOf(reports), most], [COPIES, 4]);
  });

  it("shows progress on a terminal, and erases it", async () => {
    let written = "";
    const stderr = { canRedraw: true, columns: 80, write: (text) => (written += text) };
    const io = {
      stdin: () => Readable.from([]),
      stdout: { write() {} },
      stderr,
      env: { KUBECONFIG: kubeconfig },
      sleep: async () => {},
    };
    await run(["nodes", "--contexts=west,silent", "--request-timeout=4s", "--allow-partial"], io);
    assert.ok(written.endsWith("1 of 2 contexts done; reading silent\r\u001b[K"), written);
  });

  it("lets logins take turns, unless they never prompt", async () => {
    const logins = async (user) => {
      scratch("logins", "");
      assert.equal((await document(`nodes --contexts=east,west,tunnel --user=${user}`)).reports.length, 3);
      return readFileSync(scratch("logins"), "utf8");
    };
    assert.equal(await logins("prompting"), "()()()");
    assert.equal(await logins("quiet"), "((()))");
  });

  it("gives up on a login that outlasts its time, and reads the other context", async () => {
    // With a terminal, the plugin would wait for three minutes. kubectl runs here without one.
    const { code, reports, failures } = await document("nodes --contexts=hanging,west");
    assert.deepEqual([code, contextsOf(reports)], [3, ["west"]]);
    assert.match(failures[0].reason, /did not finish within 30 s/);
  });
});
