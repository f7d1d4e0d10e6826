// Runs every tier of tests. See docs/contributing/testing.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { PassThrough } from "node:stream";
import { parseArgs } from "node:util";
import pLimit from "p-limit";
import manifest from "../package.json" with { type: "json" };
import { coreDNSProgram } from "../test/cluster/dns.ts";
import { RELEASES, tool, Unavailable } from "../test/cluster/tools.ts";

/** The slowest come first, so that no long tier is left to run alone at the end. */
const TIERS = ["test/kubelet", "test/apiserver", "test/nodes", "test/install", "test/browser", "test/unit"];
/**
 * A tier spends much of its time waiting for real programs. The first two take far longer than all the others together,
 * so those run one after the other beside them.
 */
const TIERS_AT_ONCE = 3;
/** A tier whose output is not shown yet would have to pause once it had printed this much. */
const BUFFERED_OUTPUT_BYTES = 64 * 1024 * 1024;

/** Fetches the releases that several tiers use, as two tiers must not install into one folder at the same time. */
async function fetchSharedReleases(): Promise<void> {
  try {
    for (const release of RELEASES) await tool("kube-apiserver", release);
    await coreDNSProgram();
  } catch (error) {
    // Each suite that needs the programs gives the reason itself, when it is skipped.
    if (!(error instanceof Unavailable)) throw error;
  }
}

/** Resolves to whether the tests passed. */
async function runMocha(args: readonly string[], output: PassThrough): Promise<boolean> {
  const child = spawn(process.execPath, ["node_modules/mocha/bin/mocha.js", ...args]);
  child.stdout.pipe(output, { end: false });
  child.stderr.pipe(output, { end: false });
  await once(child, "close");
  output.end();
  return child.exitCode === 0;
}

const { values: options } = parseArgs({ options: { "skip-npm-test": { type: "boolean" } } });
const pathsOfNpmTest = manifest.scripts.test.split(" ").filter((word) => word.startsWith("test/"));
const leftOut = options["skip-npm-test"] ? pathsOfNpmTest : [];
const ignoreFlags = leftOut.map((path) => `--ignore=${path}`);

await fetchSharedReleases();
const limit = pLimit(TIERS_AT_ONCE);
const runs = TIERS.filter((tier) => !leftOut.includes(tier)).map((tier) => {
  const output = new PassThrough({ highWaterMark: BUFFERED_OUTPUT_BYTES });
  return { tier, output, hasPassed: limit(() => runMocha([tier, ...ignoreFlags], output)) };
});

// The tiers are shown one after the other, so that their lines do not mix.
const failedTiers: string[] = [];
for (const { tier, output, hasPassed } of runs) {
  console.log(`== ${tier}`);
  for await (const chunk of output) process.stdout.write(chunk as Buffer);
  if (!(await hasPassed)) failedTiers.push(tier);
}
console.log(failedTiers.length === 0 ? "No tier failed." : `These tiers failed: ${failedTiers.join(", ")}`);
process.exitCode = failedTiers.length === 0 ? 0 : 1;
