// The client itself cannot send. Other pods test a part of its way, and the user gets a command for the rest.
import { type Unknown, undecided } from "../../../connections/fault.ts";
import { isStopped, type Leg } from "../../../connections/leg.ts";
import { isLoopback } from "../../../connections/machine.ts";
import { NO_TOOL } from "../../../model/probe.ts";
import type { Gap } from "../../../model/source.ts";
import type { TraceQuestion } from "../../../model/trace.ts";
import { dialledByAPIServer } from "./apiserver.ts";
import { observed, withFault } from "./evidence.ts";
import { fromAnotherPod, witnessed } from "./narrow.ts";
import { destinationText, isAnswered, type Prober } from "./prober.ts";
import { type Direct, type Way, waysOf, whyNoHandshake } from "./ways.ts";
import { attemptsText, endText } from "./wording.ts";

export async function untested(
  legs: readonly Leg[],
  gap: Gap,
  question: TraceQuestion,
  prober: Prober,
): Promise<Leg[]> {
  if (question.client.type !== "apiserver") return leftToOthers(legs, gap, question, prober);
  const { tried, untried } = await dialledByAPIServer(legs, question, prober);
  return untried.length > 0 ? [...tried, ...(await leftToOthers(untried, gap, question, prober))] : tried;
}

async function leftToOthers(legs: readonly Leg[], gap: Gap, question: TraceQuestion, prober: Prober): Promise<Leg[]> {
  const [way] = waysOf(
    legs.filter((leg) => whyNoHandshake(leg, question) === undefined),
    question,
    prober,
  );
  // Without the right to exec, or with a kubelet that does not answer, other pods would fail in the same way.
  const tested = way && gap.code === "not-applicable" ? await testedByOthers(way, prober) : undefined;
  const reason = gap === NO_TOOL ? "the client's image has no tool for it" : gap.reason;
  const because = `no test connection was sent from the client: ${reason}`;
  if (legs.every(isStopped)) prober.notes.add(because);
  return legs.map((own) => {
    const leg = tested && own === tested.original ? tested.leg : own;
    const fault = {
      ...undecided("addresses", because),
      ...(gap.code === "forbidden" ? {} : adviceFor(leg, way, question)),
    };
    return withFault(leg, "nodes", fault);
  });
}

/** One backend is enough to show whether anything gets there. */
async function testedByOthers(
  { front, backends: [backend] }: Way,
  prober: Prober,
): Promise<{ original: Leg; leg: Leg } | undefined> {
  if (!backend || isLoopback(backend.ip)) return undefined;
  const { node } = backend.leg.client;
  const dialled: Direct = { ...backend, ...front };
  const standIn = node && (await fromAnotherPod(node, dialled, prober));
  const hasFailed = standIn !== undefined && !isAnswered(standIn.tried);
  const seen = standIn
    ? [`from ${endText(standIn)} on ${node.name}, ${attemptsText(destinationText(dialled), [standIn.tried])}`]
    : [];
  const { leg } = await witnessed(observed(backend.leg, "nodes", ...seen), backend, prober, hasFailed);
  return { original: backend.leg, leg };
}

function adviceFor(
  { client }: Leg,
  way: Way | undefined,
  { target }: TraceQuestion,
): Pick<Unknown, "remedy" | "kubectl"> {
  const to = way?.front ?? way?.backends[0];
  const { pod, node } = client;
  if (!to || (pod && !pod.hasRunningContainer)) return {};
  const isName = target.type === "host" && !target.host.startsWith("-");
  const test = ["nc", "-vv", "-z", "-w", "3", isName ? target.host : to.ip.text, String(to.port)];
  const debug = (...place: string[]): string[][] => [["debug", ...place, "-it", "--image=busybox", "--", ...test]];
  if (pod) {
    const remedy = "Try it from a debug container, which stays in the pod's spec until the pod is replaced.";
    return { remedy, kubectl: debug(pod.name, "-n", pod.namespace) };
  }
  if (node)
    return {
      remedy: "Try it from a debug pod on the node, and delete that afterwards.",
      kubectl: debug(`node/${node.name}`),
    };
  return { remedy: `From the client, try: ${test.join(" ")}` };
}
