import { objectsInUse } from "../inspect/capture.ts";
import { inspect } from "../inspect/inspect.ts";
import { groupBy, unique } from "../util/collections.ts";
import { countOf } from "../model/kinds.ts";
import { INSPECTED_KINDS } from "../model/objects.ts";
import { isReadFailure } from "../model/source.ts";
import { listed } from "../util/words.ts";
import { listPieces } from "../output/formats/list.ts";
import { usualRules } from "../rules/index.ts";
import { alsoKeeping } from "../sources/decode/index.ts";
import { recordAnnotations } from "../sources/files/snapshot-record.ts";
import { trim } from "../sources/snapshot/trim.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import { SNAPSHOT_FORMATS } from "./flags.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import type { Invocation } from "./parse.ts";
import { parseScope } from "./scope.ts";
import { withSource } from "./source.ts";
import { suppliedFacts } from "./supplied.ts";
import { flagValue, moment, oneOf, onOff } from "./values.ts";

/** Runs `all`, and writes what that read in place of what it found. */
export async function snapshotCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  const format = flagValue(invocation, "output", oneOf(SNAPSHOT_FORMATS)) ?? "json";
  const scopeIn = parseScope(invocation, INSPECTED_KINDS);
  const allowsPartial = flagValue(invocation, "allow-partial", onOff);
  const options = {
    rules: usualRules(),
    supplied: suppliedFacts(invocation),
    asOf: flagValue(invocation, "as-of", moment),
    kubectlFlags: [],
  };

  const { decoder, keptOf } = alsoKeeping((raw, object) => JSON.stringify(trim(raw, object)));
  const { cluster, scope, asOf, isTimeInferred, skipped } = await withSource(
    invocation,
    io,
    (source) => inspect(source, { ...options, scope: scopeIn(source.namespace) }),
    decoder,
  );

  const objects = objectsInUse(cluster);
  function* items(): Generator<object> {
    for (const object of objects) yield JSON.parse(keptOf(object) ?? "") as object;
  }
  const annotations = recordAnnotations({
    asOf,
    isTimeInferred,
    namespace: scope.namespace,
    facts: cluster.supplied,
    reads: cluster.reads(),
  });
  for (const piece of listPieces({ annotations }, items(), format)) io.stdout.write(piece);

  const counts = groupBy(objects, ({ kind }) => kind).map((ofKind) => countOf(ofKind.length, ofKind[0].kind));
  notify(
    io,
    `Saved ${counts.join(", ") || "no objects"}${scope.namespace === undefined ? "" : `, for namespace ${scope.namespace}`}.`,
  );
  const reasons = unique(skipped.filter(isReadFailure).map(({ reason }) => reason));
  if (reasons.length === 0) return EXIT.clean;
  notify(io, `warning: the snapshot is incomplete, and records that: ${listed(reasons)}.`);
  return allowsPartial ? EXIT.clean : EXIT.partial;
}
