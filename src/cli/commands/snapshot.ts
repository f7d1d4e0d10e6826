import { CONNECTION_INPUTS } from "../../inputs/connections.ts";
import { cutToNamespace, objectsInUse } from "../../inspect/capture.ts";
import { inspect } from "../../inspect/inspect.ts";
import { partialIf } from "../../model/conclusion.ts";
import { keyOfFinding } from "../../model/report.ts";
import { distinctGaps, type Origin } from "../../model/source.ts";
import { listPieces } from "../../output/formats/list.ts";
import { alsoKeeping } from "../../resources/decoder.ts";
import { resourceOf, RESOURCES } from "../../resources/index.ts";
import { kindKey } from "../../resources/reference.ts";
import { countOf } from "../../resources/resource.ts";
import { RULE_SUBJECTS, usualRules } from "../../rules/index.ts";
import { recordAnnotations } from "../../sources/files/snapshot-record.ts";
import { groupBy } from "../../util/collections.ts";
import { command } from "../args/command.ts";
import { finish } from "../exit-code.ts";
import { allowPartial, asOf as asOfFlag, outputFlag } from "../flags/result.ts";
import { exec, kubelet } from "../flags/rules.ts";
import { allNamespaces, chooseScope, namespace } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { notify } from "../messages.ts";
import { withSource } from "../source.ts";

/** Runs the same rules as `all`, and prints the objects that they and a trace read in place of their findings. */
export const snapshot = command({
  name: "snapshot",
  summary: "Save what the rules need, without secrets, as JSON or YAML",
  flags: {
    output: outputFlag(["json", "yaml"], "json"),
    namespace,
    "all-namespaces": allNamespaces,
    exec,
    kubelet,
    ...suppliedFlags,
    "as-of": asOfFlag,
    "allow-partial": allowPartial,
    ...sourceFlags,
  },
  examples: [["Print a cluster for a bug report; -f reads it back", "snapshot -A"]],
  async run({ flags }, io) {
    const scopeIn = chooseScope(RULE_SUBJECTS, [], flags);
    const options = {
      rules: usualRules(flags.exec || flags.filename.length > 0),
      alsoReads: CONNECTION_INPUTS,
      supplied: suppliedFacts(flags),
      asOf: flags["as-of"],
      exec: flags.exec,
      looksForTraces: true,
      kubelet: flags.kubelet,
      kubectlFlags: [],
    };

    const { decoder, keptOf } = alsoKeeping((resource, raw, object) => JSON.stringify(resource.save(raw, object)));
    const { cluster, saved, report, causes, isTimeInferred, omissions } = await withSource(
      flags,
      io,
      async (source) => {
        const scoped = { ...options, scope: scopeIn(source.namespace) };
        const inspection = await inspect(source, scoped);
        return { ...inspection, saved: await cutToNamespace(inspection.cluster, source, scoped) };
      },
      decoder,
    );

    const { origin, scope, asOf } = report;
    const objects = objectsInUse(saved, options);
    function* items(): Generator<object> {
      for (const object of objects) yield JSON.parse(keptOf(object) ?? "") as object;
    }
    const annotations = recordAnnotations({
      context: ownContext(origin),
      asOf,
      isTimeInferred,
      undated: [...causes.keys()].filter(({ isUndated }) => isUndated).map(keyOfFinding),
      namespace: scope.namespace,
      facts: cluster.supplied,
      reads: RESOURCES.map((resource) => saved.coverageOf(resource)),
      omissions: distinctGaps([...omissions, ...cluster.unread]),
    });
    for (const piece of listPieces({ annotations }, items(), flags.output)) io.stdout.write(piece);

    const counts = groupBy(objects, kindKey).map((ofKind) => countOf(ofKind.length, resourceOf(ofKind[0])));
    notify(
      io,
      `Saved ${counts.join(", ") || "no objects"}${scope.namespace === undefined ? "" : `, for namespace ${scope.namespace}`}.`,
    );
    return finish(partialIf(report.unread), flags, io);
  },
});

/** With `--server`, the context's name says nothing of the cluster. */
function ownContext(origin: Origin): string | undefined {
  if ("files" in origin) return origin.savedFrom;
  return origin.server === undefined && origin.context !== "" ? origin.context : undefined;
}
