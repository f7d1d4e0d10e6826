import assert from "node:assert/strict";
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { create } from "tar";
import { freePorts, run } from "../../cluster/processes.ts";
import { useScratch } from "../../support/cli.ts";
import { zipOf } from "../../support/dumps.ts";
import { list, node } from "../../support/objects.ts";

describe("the built program", () => {
  const scratch = useScratch();
  const plugin = [process.execPath, "bin/kubectl-network-inspect"];
  const input = JSON.stringify(list(Array.from({ length: 3000 }, (_, index) => node(`n${index}`, ["127.0.0.1"]))));

  it("writes all of a long report to a pipe, without colour, and exits 1", async () => {
    const { code, stdout, stderr } = await run([...plugin, "nodes", "-f", "-", "-owide"], { input, env: {} });
    assert.deepEqual([code, stderr], [1, ""]);
    assert.match(stdout, /^SEVERITY.*\nerror {2}[^]*3000 errors\.\n(Not checked: .*\.\n)+$/);
  });

  it("says nothing when the reader has had enough", async () => {
    const { stdout, stderr } = await run(
      ["sh", "-c", '"$@" | head -n 1', "sh", ...plugin, "nodes", "-f", "-", "-ojson"],
      { input, env: { PATH: process.env.PATH } },
    );
    assert.deepEqual([stdout, stderr], ["{\n", ""]);
  });

  for (const args of [["nodes", "-owide"], ["nodes", "-ojson"], ["nodes", "-ojunit"], ["snapshot"]]) {
    it(`exits 2 if the file that "${args.join(" ")}" writes to runs out of room on the way`, async () => {
      const file = scratch("report", "");
      // A limit on the size of files gives the same short write as a full disk.
      const script = 'ulimit -f "$1"; file=$2; shift 2; exec "$@" > "$file"';
      const written = (blocks) =>
        run(["sh", "-c", script, "sh", blocks, file, ...plugin, ...args, "-f", "-"], {
          input,
          env: { PATH: process.env.PATH },
        });

      assert.notEqual((await written("unlimited")).code, 2);
      const blocksOf512Bytes = Math.floor((statSync(file).size - 1) / 512);
      const { code, stderr } = await written(String(blocksOf512Bytes));
      assert.equal(code, 2);
      assert.match(stderr, /^error: cannot write the output: file too large\nWhat was written is incomplete/);
    }).timeout(20_000);
  }

  it("words a refusal of yargs alike in every locale", async () => {
    const { stderr } = await run([...plugin, "pools", "--exec"], { env: { LC_ALL: "de_DE.UTF-8" } });
    assert.match(stderr, /^error: unknown flag --exec\n/);
  });

  it("is plain JavaScript, so that an edit takes effect even if it keeps the length", async () => {
    const copy = dirname(scratch("placeholder", ""));
    cpSync("dist", copy, { recursive: true });
    assert.deepEqual(
      readdirSync("dist").filter((name) => !/\.(cjs|txt)$/.test(name)),
      [],
    );
    for (const path of readdirSync("dist").map((name) => join(copy, name))) {
      writeFileSync(path, readFileSync(path, "utf8").replace("Check pod IPs", "CHECK POD IPS"));
    }
    const { stdout } = await run([process.execPath, join(copy, "main.cjs"), "--help"], { env: {} });
    assert.match(stdout, /CHECK POD IPS/);
  });

  it("finds the tar reader, which the bundle loads late", async () => {
    const archive = scratch("dump.tar.gz", "");
    await create({ file: archive, gzip: true, cwd: "examples" }, ["cluster.json"]);
    const { stdout } = await run([...plugin, "all", "-f", archive], { env: {} });
    assert.match(stdout, /pod-host-network-ip/);
  });

  it("finds the zip reader, which the bundle loads late", async () => {
    const archive = scratch("dump.zip", zipOf({ "cluster.json": readFileSync("examples/cluster.json") }));
    const { stdout } = await run([...plugin, "all", "-f", archive], { env: {} });
    assert.match(stdout, /pod-host-network-ip/);
  });

  it("finds the SOCKS client, which the bundle loads late", async () => {
    const [port] = await freePorts(1);
    const cluster = { server: `https://127.0.0.1:${port}`, "proxy-url": `socks5://127.0.0.1:${port}` };
    const config = { contexts: [{ name: "a", context: { cluster: "a" } }], clusters: [{ name: "a", cluster }] };
    const { stderr } = await run([...plugin, "nodes", "--context=a"], {
      env: { KUBECONFIG: scratch("config", config) },
    });
    assert.match(stderr, /through the proxy at .*ECONNREFUSED/);
  });

  it("loads the Kubernetes client from its bundle", async () => {
    const { code, stderr } = await run([...plugin, "nodes"], { env: {} });
    assert.equal(code, 2);
    assert.match(stderr, /^error: no kubeconfig found\n[^\n]*\n$/);
  });
});
