import { concludeTraces, type TraceQuestion, type Traces } from "../../model/trace.ts";
import { formatChecks, formatTrace } from "../../output/answers/trace.ts";
import { checkDocuments, traceDocument, traceListHead } from "../../output/documents/trace.ts";
import { formatJSONInParts } from "../../output/formats/json.ts";
import { formatYAMLInParts } from "../../output/formats/yaml.ts";
import { trace as traceAll, type TraceOptions } from "../../queries/trace/index.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { Problem } from "../../util/problem.ts";
import { command, type Invocation } from "../args/command.ts";
import { completeFiles, type CompletionContext, flag, switchFlag } from "../args/flag.ts";
import { anyText } from "../args/values.ts";
import { kubectlFlags } from "../connection.ts";
import { finish } from "../exit-code.ts";
import { allowPartial, outputFlag } from "../flags/result.ts";
import { exec } from "../flags/rules.ts";
import { allNamespaces, completeName, namespace } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import type { IO } from "../io.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";
import { readChecks } from "../trace/checks.ts";
import { kindNamed, questionOf } from "../trace/operands.ts";
import { requestFlags, withRequest } from "../trace/request.ts";
import { loadOf } from "../v8-tuning.ts";

const traceFlags = {
  checks: flag({
    heading: "scope",
    placeholder: "FILE",
    describe: "Trace each line FROM TO [reaches|blocked] of this file; - is standard input",
    type: anyText,
    complete: completeFiles,
  }),
  ...requestFlags,
  output: outputFlag(["table", "wide", "json", "yaml", "markdown", "junit"], "table"),
  namespace: { ...namespace, describe: "The namespace of the objects that name none (default: the context's)" },
  "all-namespaces": { ...allNamespaces, describe: "Look for those objects in all namespaces" },
  exec: {
    ...exec,
    describe: "Also read inside the client, the backends and their nodes; needs pods/exec",
  },
  probe: switchFlag({
    heading: "scope",
    describe: "Also send test connections from the client to the target and its backends; needs pods/exec",
  }),
  "allow-partial": allowPartial,
  ...suppliedFlags,
  ...sourceFlags,
};
type TraceInvocation = Invocation<typeof traceFlags>;

export const trace = command({
  name: "trace",
  summary: "Follow one connection, and say where it ends and why",
  operands: { usage: "FROM TO", max: 2, complete: completeOperand },
  flags: traceFlags,
  examples: [
    ["See why a client cannot reach an address", "trace deploy/checkout payments.pay:80 -n shop"],
    ["Follow a URL through its Ingress or Gateway", "trace outside https://shop.example.com/cart"],
    ["Follow the apiserver's call of a webhook", "trace apiserver service/policy-webhook -n policy"],
    ["Follow a client outside the cluster to a node port", "trace outside 192.0.2.11:30080"],
    ["Read its nodes, and try it with real packets", "trace deploy/checkout payments.pay:80 --exec --probe"],
    ["Test the connections that a team relies on", "trace --checks connections.txt"],
  ],
  epilogue:
    "FROM is pod/NAME, a workload such as deploy/NAME, node/NAME, an IP, apiserver or outside. TO is HOST:PORT, a URL, " +
    "IP:PORT, or service/NAME, pod/NAME, a workload or node/NAME, each with :PORT. Only --probe sends traffic.",
  async run(invocation, io) {
    const { flags } = invocation;
    const options = { exec: flags.exec, supplied: suppliedFacts(flags), kubectlFlags: kubectlFlags(flags) };
    const questions = withRequest(await questionsOf(invocation, io), flags);
    const probe = wantsProbe(flags, questions);
    // Many checks make a long run even on a small cluster.
    if (loadOf(questions.length) !== "few") io.tuneFor?.("many");
    const traces = await withSource(flags, io, (source) => {
      const namespace = flags["all-namespaces"] ? undefined : (flags.namespace ?? source.namespace);
      return traceAll(source, questions, { ...options, probe, namespace, hops: hopsShown(invocation) });
    });
    await print(traces, invocation, io);
    return finish(concludeTraces(traces), { ...flags, hasToldWhy: ["table", "wide"].includes(flags.output) }, io);
  },
});

async function questionsOf({ operands, flags }: TraceInvocation, io: IO): Promise<TraceQuestion[]> {
  const { checks, filename } = flags;
  const [from, to] = operands;
  if (checks === undefined) {
    if (from !== undefined && to !== undefined) return [{ ...questionOf(from, to), expected: "reaches" }];
    throw new Problem(
      "trace needs a client and what it dials",
      "Give both, as in: trace deploy/checkout payments.pay:80",
    );
  }
  if (from !== undefined) throw new Problem("--checks takes the place of FROM and TO", "Leave out one or the other.");
  if (checks === "-" && filename.includes("-")) {
    throw new Problem("--checks and -f cannot both come from standard input", "Give one of them a file.");
  }
  return readChecks(checks, io);
}

/** Each check runs about ten commands in its client. */
const MAX_PROBED_CHECKS = 200;

function wantsProbe({ probe, filename }: TraceInvocation["flags"], questions: readonly TraceQuestion[]): boolean {
  if (!probe) return false;
  if (filename.length > 0) throw new Problem("--probe needs a live cluster, not files", "Leave out --probe or -f.");
  if (questions.length > MAX_PROBED_CHECKS) {
    throw new Problem(
      `--probe takes at most ${MAX_PROBED_CHECKS} checks, and the file has ${questions.length}`,
      "Split the file, or leave out --probe.",
    );
  }
  return true;
}

function hopsShown({ flags: { checks, output } }: TraceInvocation): TraceOptions["hops"] {
  if (checks === undefined || output === "json" || output === "yaml") return "all";
  return output === "wide" || output === "markdown" ? "unexpected" : "none";
}

async function print(traces: Traces, { flags }: TraceInvocation, io: IO): Promise<void> {
  const { output } = flags;
  const only = flags.checks === undefined ? traces.traces[0] : undefined;
  // These two formats need large libraries, and so are loaded on demand.
  if (output === "junit") {
    const { formatTracesJUnit } = await import("../../output/formats/junit-traces.ts");
    io.stdout.write(formatTracesJUnit(traces, flags["allow-partial"]));
  } else if (output === "markdown") {
    const { checksMarkdown, traceMarkdown } = await import("../../output/markdown/trace.ts");
    io.stdout.write(only ? traceMarkdown(only, traces) : checksMarkdown(traces));
  } else if (only) {
    printAnswer(io, output, {
      document: () => traceDocument(only, traces),
      text: () => formatTrace(only, output === "wide", io.stdout),
    });
  } else if (output === "json" || output === "yaml") {
    const inParts = output === "json" ? formatJSONInParts : formatYAMLInParts;
    for (const part of inParts(traceListHead(traces), "traces", checkDocuments(traces))) {
      io.stdout.write(part);
      await io.stdout.flush?.();
    }
  } else {
    io.stdout.write(formatChecks(traces, output === "wide", io.stdout));
  }
}

async function completeOperand(context: CompletionContext): Promise<string[]> {
  const { prefix, operands } = context;
  const [type = "", ...rest] = prefix.split("/");
  if (rest.length === 0)
    return operands.length === 0 ? ["pod/", "deploy/", "node/", "outside"] : ["service/", "pod/", "node/"];
  const resource = INSPECTED_RESOURCES.find(({ kind }) => kind === kindNamed(type));
  return resource ? (await completeName(resource, rest.join("/"), context)).map((name) => `${type}/${name}`) : [];
}
