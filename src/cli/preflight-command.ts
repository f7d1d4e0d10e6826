import { formatPreflight } from "../output/answers/preflight.ts";
import { preflightDocument } from "../output/documents/preflight.ts";
import { preflight } from "../queries/preflight/index.ts";
import { isTrouble } from "../queries/preflight/types.ts";
import { alsoKeeping } from "../sources/decode/index.ts";
import { decodeStoredService } from "../sources/decode/service-spec.ts";
import { readManifests } from "../sources/files/manifests.ts";
import { Problem } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { PROGRAM } from "./commands.ts";
import { kubectlFlags } from "./connection.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import type { Invocation } from "./parse.ts";
import { outputFormat, render } from "./print.ts";
import { withSource } from "./source.ts";
import { suppliedFacts } from "./supplied.ts";
import { flagValue, namespaceName } from "./values.ts";

export async function preflightCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  const [format, supplied] = [outputFormat(invocation), suppliedFacts(invocation)];
  const namespace = flagValue(invocation, "namespace", namespaceName);
  const given = await readManifests(manifestPaths(invocation), io.stdin);
  const elsewhere = given.find(
    (manifest) => namespace !== undefined && (manifest.namespace ?? namespace) !== namespace,
  );
  if (elsewhere) {
    const what = `Service ${quoted(elsewhere.name)} is of namespace ${quoted(elsewhere.namespace ?? "")}, not that of -n`;
    throw new Problem(what, "kubectl apply would refuse it too. Leave out -n.");
  }
  if (given.length === 0) notify(io, "The manifests hold no Service.");

  const { decoder, keptOf } = alsoKeeping((raw, { kind }) =>
    kind === "Service" ? decodeStoredService(raw) : undefined,
  );
  const result = await withSource(
    invocation,
    io,
    (source) => {
      const manifests = given.map((manifest) => ({
        ...manifest,
        namespace: manifest.namespace ?? namespace ?? source.namespace ?? "default",
      }));
      return preflight(source, {
        manifests,
        supplied,
        kubectlFlags: kubectlFlags(invocation),
        storedOf: keptOf,
      });
    },
    decoder,
  );
  io.stdout.write(
    render(
      format,
      () => preflightDocument(result),
      () => formatPreflight(result, io.stdout),
    ),
  );
  return result.services.some(isTrouble) ? EXIT.findings : EXIT.clean;
}

function manifestPaths({ operands, flags: { filename = [] } }: Invocation): readonly string[] {
  if (operands.length === 0) {
    throw filename[0] === undefined
      ? new Problem("preflight needs a manifest", "Name its file, or pipe it in with -.")
      : new Problem(
          "preflight needs a manifest; -f is the cluster's saved state, not the change",
          `Leave out -f: ${PROGRAM} preflight ${filename[0]}`,
        );
  }
  if ([...operands, ...filename].filter((path) => path === "-").length > 1)
    throw new Problem("standard input can be read only once", "Put the manifest or the cluster's state in a file.");
  return operands;
}
