import { formatPreflight } from "../../output/answers/preflight.ts";
import { preflightDocument } from "../../output/documents/preflight.ts";
import { concludePreflight, preflight as predict } from "../../queries/preflight/index.ts";
import { Service } from "../../resources/core/service.ts";
import { decodeStoredService } from "../../resources/core/stored-service.ts";
import { alsoKeeping } from "../../resources/decoder.ts";
import { readManifests } from "../../sources/files/manifests.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { command, PROGRAM } from "../args/command.ts";
import { completeFiles } from "../args/flag.ts";
import { kubectlFlags } from "../connection.ts";
import { finish } from "../exit-code.ts";
import { allowPartial, answerOutput, isForPeople } from "../flags/result.ts";
import { manifestNamespace } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { notify } from "../messages.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

export const preflight = command({
  name: "preflight",
  summary: "Predict what kubectl apply would do to Services, without sending it",
  operands: { usage: "MANIFEST...", max: Infinity, complete: completeFiles },
  flags: {
    output: answerOutput,
    "allow-partial": allowPartial,
    ...suppliedFlags,
    namespace: manifestNamespace,
    ...sourceFlags,
  },
  examples: [
    ["Check a change before you apply it; - reads a pipe", "preflight service.yaml"],
    ["Check it against a saved cluster", "preflight service.yaml -f cluster.json"],
  ],
  async run({ operands, flags }, io) {
    checkPaths(operands, flags.filename);
    const { services: given, workloads, warnings } = await readManifests(operands, io.stdin);
    if (flags.namespace !== undefined) checkNamespaces(given, flags.namespace);
    if (given.length === 0) notify(io, "The manifests hold no Service.");

    const { decoder, keptOf } = alsoKeeping((resource, raw) =>
      resource === Service ? decodeStoredService(raw) : undefined,
    );
    const options = { supplied: suppliedFacts(flags), kubectlFlags: kubectlFlags(flags), storedOf: keptOf };
    const result = await withSource(
      flags,
      io,
      (source) => {
        const placed = <T extends { readonly namespace?: string }>(manifest: T): T & { namespace: string } => ({
          ...manifest,
          namespace: manifest.namespace ?? flags.namespace ?? source.namespace ?? "default",
        });
        return predict(source, {
          ...options,
          manifests: given.map(placed),
          workloads: workloads.map(placed),
          warnings,
        });
      },
      decoder,
    );
    printAnswer(io, flags.output, {
      document: () => preflightDocument(result),
      text: () => formatPreflight(result, io.stdout),
    });
    return finish(concludePreflight(result), { ...flags, hasToldWhy: isForPeople(flags.output) }, io);
  },
});

function checkPaths(manifestPaths: readonly string[], clusterPaths: readonly string[]): void {
  if (manifestPaths.length === 0) {
    throw clusterPaths[0] === undefined
      ? new Problem("preflight needs a manifest", "Name its file, or pipe it in with -.")
      : new Problem(
          "preflight needs a manifest; -f is the cluster's saved state, not the change",
          `Leave out -f: ${PROGRAM} preflight ${clusterPaths[0]}`,
        );
  }
  if ([...manifestPaths, ...clusterPaths].filter((path) => path === "-").length > 1) {
    throw new Problem("standard input can be read only once", "Put the manifest or the cluster's state in a file.");
  }
}

function checkNamespaces(manifests: readonly { name: string; namespace?: string }[], expected: string): void {
  for (const { name, namespace: stated = expected } of manifests) {
    if (stated === expected) continue;
    throw new Problem(
      `Service ${quoted(name)} is of namespace ${quoted(stated)}, not that of -n`,
      "kubectl apply would refuse it too. Leave out -n.",
    );
  }
}
