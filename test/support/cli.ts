import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { run } from "../../src/cli/run.ts";
import { list, NOW } from "./objects.ts";

/** Runs the plugin in this process, with an empty environment unless given one. */
export async function cli(argv, options = {}) {
  const { stdin = "", columns, hasColor = false, env = {}, sleep = async () => {} } = options;
  const { written = { stdout: "", stderr: "" }, signal = new AbortController().signal } = options;
  const output = (name) => ({ columns, hasColor, write: (text) => (written[name] += text) });
  const io = {
    stdin: () => Readable.from([Buffer.from(stdin)]),
    stdout: output("stdout"),
    stderr: output("stderr"),
    env,
    sleep,
    stopSignal: () => signal,
  };
  return { code: await run(argv, io), ...written };
}

export function cliOn(objects, argv, options = {}) {
  return cli([...argv, "-f", "-"], { ...options, stdin: JSON.stringify(list(objects)) });
}

export function parseReport({ code, stdout, stderr }) {
  assert.notEqual(code, 2, stderr);
  return { code, stderr, ...JSON.parse(stdout) };
}

export async function reportOn(objects, argv = ["all"]) {
  return parseReport(await cliOn(objects, ["--as-of", NOW, ...argv, "-o", "json"]));
}

/** The objects as `snapshot` saves them. */
export async function savedObjects(objects) {
  const { code, stdout, stderr } = await cliOn(objects, ["snapshot"]);
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout).items;
}

export const nameOf = ({ namespace, name }) => (namespace && namespace !== "default" ? `${namespace}/${name}` : name);

/** Findings as lines such as "error pod-ip-order web". */
export const brief = ({ findings }) =>
  findings.map(({ severity, rule, object }) => `${severity} ${rule} ${nameOf(object)}`);

/** One message with a next step, no report, and exit code 2. */
export function assertRefused({ code, stdout, stderr }, pattern) {
  assert.equal(code, 2, stdout + stderr);
  assert.equal(stdout, "");
  assert.match(stderr, /^error: [^\n]+\n[^\n]+\n$/);
  assert.doesNotMatch(stderr, /unexpected failure/);
  assert.match(stderr, pattern);
}

/** Gives a function that writes a file into a directory that lasts for the suite. */
export function useScratch() {
  let directory;
  before(() => (directory = mkdtempSync(join(tmpdir(), "network-inspect-"))));
  after(() => rmSync(directory, { recursive: true }));
  return (name = "", content = undefined) => {
    const path = join(directory, name);
    if (content !== undefined)
      writeFileSync(path, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
    return path;
  };
}
