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
const oneNodeServer = createServer((_, response) =>
  response.end('{"kind":"NodeList","items":[{"metadata":{"name":"n1"}}]}'),
);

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
