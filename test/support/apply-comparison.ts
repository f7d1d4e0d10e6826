import assert from "node:assert/strict";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { cli } from "./cli.ts";
import { BATCH_SIZE, mistakenManifest } from "./mistaken-manifests.ts";

/** Writes each text into a file of its own, because some mistakes make kubectl give up on the rest of a file. */
function writeManifests(plane, texts) {
  const directory = mkdtempSync(plane.workspace.path("manifests-"));
  const paths = texts.map((_, index) => join(directory, `${index}.yaml`));
  for (const [index, path] of paths.entries()) writeFileSync(path, texts[index]);
  return { directory, paths };
}

/** Without the flag, kubectl parses the whole OpenAPI document again for each Service that it changes. */
const apply = (plane, directory) => plane.tryKubectl(["apply", "--openapi-patch=false", "-f", directory]);

/** What preflight says of one file: "accepted", "refused", "unknown" or, if it finds no Service, "passed over". */
async function verdictOn(path, flags) {
  const { code, stdout, stderr } = await cli(["preflight", path, "-ojson", ...flags]);
  assert.doesNotMatch(stderr, /unexpected failure/);
  if (code === 2) return { verdict: "refused", reason: stderr, warnings: [] };
  const [change] = JSON.parse(stdout).services;
  if (!change) return { verdict: "passed over", warnings: [] };
  if (change.outcome === "unknown") return { ...change, verdict: "unknown" };
  return { ...change, verdict: change.after ? "accepted" : "refused" };
}

/** The field and the value of each warning about the spelling of an address. */
function addressesIn(warnings) {
  return warnings.flatMap(
    (warning) => /(spec\.\w+(?:IPs?|Ranges)\S*): .*?("[^" ]+")/.exec(warning)?.slice(1).join(" ") ?? [],
  );
}

/** Applies one batch of mistaken manifests. Every second one updates a Service that was applied without the mistakes. */
async function compareBatch(plane, cases, flags) {
  const existing = cases.filter((_, index) => index % 2 === 1).map(({ sound }) => sound);
  const prepared = await apply(plane, writeManifests(plane, existing).directory);
  assert.equal(prepared.code, 0, prepared.stderr);

  // Each prediction is made from a snapshot, so the comparison also shows that a snapshot keeps enough.
  const snapshot = plane.workspace.path("snapshot.json");
  writeFileSync(snapshot, (await plane.plugin(["snapshot", "-A"])).stdout);
  const { directory, paths } = writeManifests(
    plane,
    cases.map(({ mistaken }) => mistaken),
  );
  const predictions = [];
  for (const path of paths) predictions.push(await verdictOn(path, ["-f", snapshot, ...flags]));

  const { stdout, stderr } = await apply(plane, directory);
  assert.doesNotMatch(stderr, /^panic: /m);
  const warned = addressesIn(stderr.split("\n").filter((line) => line.startsWith("Warning: ")));
  const predictedWarnings = addressesIn(predictions.flatMap(({ warnings }) => warnings));
  const results = cases.map(({ name, mistaken }, index) => {
    const real = new RegExp(`^service/\\d?${name}\\b`, "m").test(stdout) ? "accepted" : "refused";
    const { verdict, reason, notes, warnings } = predictions[index];
    const isUpdate = index % 2 === 1;
    const falseWarnings = real === "accepted" ? addressesIn(warnings).filter((each) => !warned.includes(each)) : [];
    return { mistaken, isUpdate, real, verdict, reason, notes, falseWarnings };
  });
  await plane.api.deleteObjectsOfTests();
  return { results, warned, missedWarnings: warned.filter((each) => !predictedWarnings.includes(each)) };
}

/** Compares `preflight` with real `kubectl apply` on generated manifests. `flags` go to `preflight`. */
export async function compareWithApply(plane, { seed, batchCount, flags = [] }) {
  const batches = [];
  for (let batch = 0; batch < batchCount; batch++) {
    const cases = Array.from({ length: BATCH_SIZE }, (_, index) => mistakenManifest(seed, batch * BATCH_SIZE + index));
    batches.push(await compareBatch(plane, cases, flags));
  }
  const results = batches.flatMap((batch) => batch.results);
  const withVerdict = (wanted) => results.filter(({ verdict }) => verdict === wanted);
  return {
    accepted: withVerdict("accepted"),
    refused: withVerdict("refused"),
    unknown: withVerdict("unknown"),
    wrong: results.filter(({ real, verdict }) => verdict !== real && verdict !== "unknown"),
    warned: batches.flatMap(({ warned }) => warned),
    wrongWarnings: [
      ...batches.flatMap((each) => each.missedWarnings),
      ...results.flatMap((each) => each.falseWarnings),
    ],
  };
}
