// Unpacks this platform's archive and runs it with nothing on PATH. Needs no cluster, so it works on every platform.
import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { VERSION } from "../src/util/version.ts";
import { run } from "../test/cluster/processes.ts";
import { unpack } from "./release/archive.ts";
import { archiveName, executableName, thisPlatform } from "./release/platform.ts";

const archive = join(process.argv[2] ?? "release", archiveName(thisPlatform()));
if (!existsSync(archive)) {
  console.error(`error: there is no ${archive}\nRun npm run package first.`);
  process.exit(2);
}

const directory = mkdtempSync(join(tmpdir(), "network-inspect-"));
const node = { metadata: { name: "n1" }, status: { addresses: [{ type: "InternalIP", address: "192.0.2.1" }] } };
const oneNodeServer = createServer(({ url = "" }, response) => {
  if (url.startsWith("/api/v1/nodes")) response.end(JSON.stringify({ kind: "NodeList", items: [node] }));
  else if (url.includes("/pods")) response.end(JSON.stringify({ kind: "PodList", items: [] }));
  else if (url.includes("/events")) response.end(JSON.stringify({ kind: "EventList", items: [] }));
  else response.writeHead(404).end();
});

async function expect(args: string[], code: number, output: string): Promise<void> {
  const env = { PATH: "", SystemRoot: process.env.SystemRoot };
  const result = await run([join(directory, executableName(thisPlatform())), ...args], { cwd: directory, env });
  assert.deepEqual([result.code, result.stderr], [code, ""]);
  assert.ok(result.stdout.includes(output), result.stdout);
  console.log(`ok: ${args[0] ?? ""}`);
}

try {
  await unpack(archive, directory);
  await expect(["version"], 0, `v${VERSION}\n`);
  await expect(["all", "-f", resolve("examples/cluster.json")], 1, "pod-host-network-ip");

  await once(oneNodeServer.listen(0, "127.0.0.1"), "listening");
  const server = `http://127.0.0.1:${(oneNodeServer.address() as AddressInfo).port}`;
  const kubeconfig = {
    contexts: [{ name: "a", context: { cluster: "a" } }],
    clusters: [{ name: "a", cluster: { server } }],
  };
  writeFileSync(join(directory, "kubeconfig"), JSON.stringify(kubeconfig));
  await expect(["nodes", "--kubeconfig=kubeconfig", "--context=a", "--fail-on=never"], 0, "1 node inspected");
} finally {
  oneNodeServer.close();
  rmSync(directory, { recursive: true, force: true });
}
