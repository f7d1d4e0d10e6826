import { cidrOf, parseCIDR } from "../address/cidr.ts";
import { parseIP } from "../address/ip.ts";
import type { InspectedKind } from "../model/objects.ts";
import { isReadFailure } from "../model/source.ts";
import { formatExplanation } from "../output/answers/explain.ts";
import { formatLookup } from "../output/answers/ip.ts";
import { formatPlan } from "../output/answers/ranges.ts";
import { addressLookupDocument } from "../output/documents/address-lookup.ts";
import { addressPlanDocument } from "../output/documents/address-plan.ts";
import { explanationDocument } from "../output/documents/explanation.ts";
import { explain } from "../queries/explain/index.ts";
import type { Proposal } from "../queries/explain/what-if.ts";
import { lookUp } from "../queries/ip/index.ts";
import { addressPlan } from "../queries/ranges/index.ts";
import { Problem, THE_ROLE } from "../util/problem.ts";
import { quoted } from "../util/words.ts";
import { kindNamed } from "./commands.ts";
import { kubectlFlags } from "./connection.ts";
import { EXIT, type ExitCode } from "./exit-code.ts";
import type { IO } from "./io.ts";
import { notify } from "./messages.ts";
import type { Invocation } from "./parse.ts";
import { outputFormat, render } from "./print.ts";
import { wantsExec } from "./rule-choice.ts";
import { checkedName } from "./scope.ts";
import { withSource } from "./source.ts";
import { suppliedFacts } from "./supplied.ts";
import { cloudAddress, durationMs, flagValue, flagValues, moment, namespaceName, nodeIPList, onOff } from "./values.ts";

export async function explainCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  const format = outputFormat(invocation);
  const { kind, name } = subjectOf(invocation.operands);
  const namespace = flagValue(invocation, "namespace", namespaceName);
  const options = {
    kind,
    name,
    exec: wantsExec(invocation),
    proposal: proposalOf(invocation, kind),
    graceMs: flagValue(invocation, "grace", durationMs),
    asOf: flagValue(invocation, "as-of", moment),
    supplied: suppliedFacts(invocation),
    kubectlFlags: kubectlFlags(invocation),
  };
  const explanation = await withSource(invocation, io, (source) =>
    explain(source, { ...options, namespace: namespace ?? source.namespace }),
  );
  io.stdout.write(
    render(
      format,
      () => explanationDocument(explanation),
      () => formatExplanation(explanation, format === "wide", io.stdout),
    ),
  );
  return EXIT.clean;
}

function subjectOf(operands: readonly string[]): { kind: InspectedKind; name: string } {
  const [, type = "", name] = /^([^/]*)(?:\/(.*))?$/s.exec(operands.join("/")) ?? [];
  const kind = kindNamed(type);
  if (kind && name !== undefined) return { kind, name: checkedName(name) };
  throw new Problem(
    operands.length === 0 ? "explain needs an object" : `cannot explain ${quoted(operands.join(" "))}`,
    "Name one as pod/NAME, node/NAME or service/NAME.",
  );
}

function proposalOf(invocation: Invocation, kind: InspectedKind): Proposal | undefined {
  // Unlike other flags, an empty --node-ip means something: none.
  const nodeIP = flagValues(invocation, "node-ip", nodeIPList).at(-1);
  const cloudAddresses = flagValues(invocation, "cloud-address", cloudAddress);
  if (!nodeIP && cloudAddresses.length === 0) return undefined;
  if (kind === "Node") return { nodeIP, cloudAddresses };
  throw new Problem("--node-ip and --cloud-address apply only to a node", "Use them with explain node/NAME.");
}

export async function ipCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  const format = outputFormat(invocation);
  const [text] = invocation.operands;
  const ip = parseIP(text ?? "");
  const wanted = ip ? cidrOf(ip) : parseCIDR(text ?? "");
  if (!wanted) {
    const what = text === undefined ? "ip needs an address" : `${quoted(text)} is no IP address or CIDR`;
    throw new Problem(what, "Give one such as 10.244.1.5, fd00::5 or 10.244.1.0/24, without a port.");
  }
  const namespace = flagValue(invocation, "all-namespaces", onOff)
    ? undefined
    : flagValue(invocation, "namespace", namespaceName);
  const allowsPartial = flagValue(invocation, "allow-partial", onOff);
  const options = { wanted, query: (ip ?? wanted).text, namespace, supplied: suppliedFacts(invocation) };
  const lookup = await withSource(invocation, io, (source) => lookUp(source, options));
  io.stdout.write(
    render(
      format,
      () => addressLookupDocument(lookup),
      () => formatLookup(lookup, format === "wide", io.stdout),
    ),
  );
  if (lookup.holders.length > 0 || !lookup.unread.some(isReadFailure) || allowsPartial) return EXIT.clean;
  notify(
    io,
    `warning: a forbidden or failed read could be hiding its holder. Ask for ${THE_ROLE}, or pass --allow-partial.`,
  );
  return EXIT.partial;
}

export async function rangesCommand(invocation: Invocation, io: IO): Promise<ExitCode> {
  const [format, supplied] = [outputFormat(invocation), suppliedFacts(invocation)];
  const plan = await withSource(invocation, io, (source) => addressPlan(source, supplied));
  io.stdout.write(
    render(
      format,
      () => addressPlanDocument(plan),
      () => formatPlan(plan, format === "wide", io.stdout),
    ),
  );
  return EXIT.clean;
}
