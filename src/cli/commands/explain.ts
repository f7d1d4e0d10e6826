import { EXIT } from "../../model/conclusion.ts";
import { formatExplanation } from "../../output/answers/explain.ts";
import { explanationDocument } from "../../output/documents/explanation.ts";
import { explain as explainObject } from "../../queries/explain/index.ts";
import type { Proposal } from "../../queries/explain/what-if/types.ts";
import { Node } from "../../resources/core/node.ts";
import type { Resource } from "../../resources/resource.ts";
import { Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { command, commandNamed } from "../args/command.ts";
import { type CompletionContext, type FlagValues, listFlag } from "../args/flag.ts";
import { cloudAddress, nodeIPList } from "../args/values.ts";
import { kubectlFlags } from "../connection.ts";
import { answerOrMarkdownOutput, asOf, grace } from "../flags/result.ts";
import { exec, kubelet, wantsExec } from "../flags/rules.ts";
import { checkedName, namespace, namesToComplete, splitTypeAndName } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";
import { nodes } from "./nodes.ts";
import { pods } from "./pods.ts";
import { services } from "./services.ts";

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
  summary: "Show how a pod or node gets its addresses, or whether a Service can serve",
  // Both `pod/NAME` and `pod NAME` are accepted.
  operands: { usage: "TYPE/NAME", max: 2, complete: completeSubject },
  flags: {
    output: answerOrMarkdownOutput,
    namespace,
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
    ["See what another --node-ip would do", "explain node/n1 --node-ip 2001:db8::1,192.0.2.1"],
  ],
  async run({ operands, flags }, io) {
    const { resource, name } = subjectOf(operands);
    const options = {
      resource,
      name,
      exec: wantsExec(flags),
      kubelet: flags.kubelet,
      proposal: proposalOf(flags, resource),
      graceMs: flags.grace,
      asOf: flags["as-of"],
      supplied: suppliedFacts(flags),
      kubectlFlags: kubectlFlags(flags),
    };
    const explanation = await withSource(flags, io, (source) =>
      explainObject(source, { ...options, namespace: flags.namespace ?? source.namespace }),
    );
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

/** The kind that a word such as `po` or `services` stands for. */
function resourceNamed(word: string): Resource | undefined {
  return commandNamed(word, [pods, nodes, services])?.resources[0];
}

function subjectOf(operands: readonly string[]): { resource: Resource; name: string } {
  const { type = "", name } = splitTypeAndName(operands.join("/"));
  const resource = resourceNamed(type);
  if (resource) return { resource, name: checkedName(name) };
  throw new Problem(
    operands.length === 0 ? "explain needs an object" : `cannot explain ${quoted(operands.join(" "))}`,
    "Name one as pod/NAME, node/NAME or service/NAME.",
  );
}

function proposalOf(flags: FlagValues<typeof whatIfFlags>, resource: Resource): Proposal | undefined {
  const nodeIP = flags["node-ip"].at(-1);
  const cloudAddresses = flags["cloud-address"];
  if (!nodeIP && cloudAddresses.length === 0) return undefined;
  if (resource === Node) return { nodeIP, cloudAddresses };
  throw new Problem("--node-ip and --cloud-address apply only to a node", "Use them with explain node/NAME.");
}

async function completeSubject(context: CompletionContext): Promise<string[]> {
  const typeInPrefix = splitTypeAndName(context.prefix).type;
  const type = context.operands[0] ?? typeInPrefix;
  if (type === undefined) return ["pod", "node", "service"];
  const resource = resourceNamed(type);
  const names = resource ? await namesToComplete(resource, context) : [];
  return typeInPrefix === undefined ? names : names.map((name) => `${typeInPrefix}/${name}`);
}
