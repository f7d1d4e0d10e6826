import { EXIT } from "../../model/conclusion.ts";
import { formatExplanation } from "../../output/answers/explain.ts";
import { explanationDocument } from "../../output/documents/explanation.ts";
import { explain as explainObject } from "../../queries/explain/index.ts";
import type { Proposal } from "../../queries/explain/what-if/types.ts";
import { Node } from "../../resources/core/node.ts";
import type { Named } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import { Problem } from "../../util/problem.ts";
import { command } from "../args/command.ts";
import { type CompletionContext, type FlagValues, listFlag } from "../args/flag.ts";
import { cloudAddress, nodeIPList } from "../args/values.ts";
import { kubectlFlags } from "../connection.ts";
import { parseSubject, resolveSubject, resourceNamed } from "../explain-subject.ts";
import { answerOrMarkdownOutput, asOf, grace } from "../flags/result.ts";
import { exec, kubelet } from "../flags/rules.ts";
import { allNamespaces, completeName, namespace } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { splitTypeAndName } from "../names.ts";
import { withOfferedCommand } from "../offer-command.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

const whatIfFlags = {
  // This is a list because an empty value is not the default here: it means a kubelet without the flag.
  "node-ip": listFlag({
    heading: "whatIf",
    placeholder: "IPS",
    describe: "The kubelet's flag: one IP, a pair, or empty for none",
    type: nodeIPList,
  }),
  "cloud-address": listFlag({
    heading: "whatIf",
    placeholder: "TYPE=IP",
    describe: "An address that the cloud reports; repeat it, in the cloud's order",
    type: cloudAddress,
  }),
};

export const explain = command({
  name: "explain",
  summary: "Show how a pod or node gets its addresses, or how a Service or route serves",
  // Both `pod/NAME` and `pod NAME` are accepted.
  operands: { usage: "TYPE/NAME", max: 2, complete: completeSubject },
  flags: {
    output: answerOrMarkdownOutput,
    namespace,
    "all-namespaces": { ...allNamespaces, describe: "Look for the name in all namespaces" },
    exec,
    kubelet,
    ...whatIfFlags,
    grace,
    "as-of": asOf,
    ...suppliedFlags,
    ...sourceFlags,
  },
  examples: [
    ["See whether a Service can serve, and follow it to its pods", "explain service/web -n shop"],
    ["See who serves an Ingress, and how its backends are", "explain ingress/web -n shop"],
    ["See what another --node-ip would do", "explain node/n1 --node-ip 2001:db8::1,192.0.2.1"],
  ],
  async run({ operands, flags }, io) {
    const written = parseSubject(operands, flags);
    const options = {
      exec: flags.exec,
      kubelet: flags.kubelet,
      proposal: proposalOf(flags, written.resource),
      graceMs: flags.grace,
      asOf: flags["as-of"],
      supplied: suppliedFacts(flags),
      kubectlFlags: kubectlFlags(flags),
    };
    const explanation = await withSource(flags, io, async (source) => {
      const { resource, object } = await resolveSubject(written, flags, source);
      try {
        return await explainObject(source, { ...options, resource, ...object });
      } catch (error) {
        const wordsFor = (meant: readonly Named[]): string[] => meant.flatMap((each) => commandAbout(resource, each));
        throw await withOfferedCommand(error, { resource, objects: [object], wordsFor }, source, flags);
      }
    });
    if (flags.output === "markdown") {
      io.stdout.write((await import("../../output/markdown/explain.ts")).explanationMarkdown(explanation));
      return EXIT.clean;
    }
    printAnswer(io, flags.output, {
      document: () => explanationDocument(explanation),
      text: () => formatExplanation(explanation, flags.output === "wide", io.stdout),
    });
    return EXIT.clean;
  },
});

function commandAbout({ kind }: Resource, { namespace, name }: Named): string[] {
  return ["explain", `${kind.toLowerCase()}/${name}`, ...(namespace === undefined ? [] : ["-n", namespace])];
}

function proposalOf(flags: FlagValues<typeof whatIfFlags>, resource: Resource | undefined): Proposal | undefined {
  const nodeIP = flags["node-ip"].at(-1);
  const cloudAddresses = flags["cloud-address"];
  if (!nodeIP && cloudAddresses.length === 0) return undefined;
  if (resource === Node) return { nodeIP, cloudAddresses };
  throw new Problem("--node-ip and --cloud-address apply only to a node", "Use them with explain node/NAME.");
}

async function completeSubject(context: CompletionContext): Promise<string[]> {
  const typeInPrefix = splitTypeAndName(context.prefix).type;
  const type = context.operands[0] ?? typeInPrefix;
  if (type === undefined) return ["pod", "node", "service", ...ROUTE_KINDS.map(({ kind }) => kind.toLowerCase())];
  const resource = resourceNamed(type);
  const typed = context.operands.length > 0 ? context.prefix : splitTypeAndName(context.prefix).name;
  const names = resource ? await completeName(resource, typed, context) : [];
  return context.operands.length > 0 ? names : names.map((name) => `${type}/${name}`);
}
