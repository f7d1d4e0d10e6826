import pLimit from "p-limit";
import { type IP, parseIP } from "../../../address/ip.ts";
import type { Gap, Look } from "../../../model/source.ts";
import { type Listing, type ViewPart } from "../../../model/source.ts";
import type { Container } from "../../../resources/core/pod-containers.ts";
import { hostnameOf, type Pod } from "../../../resources/core/pod.ts";
import { type Decoder } from "../../../resources/decoder.ts";
import { PodView, type VariableValue } from "../../../resources/pod-view.ts";
import { Problem } from "../../../util/problem.ts";
import { quoted } from "../../../util/words.ts";
import type { Session } from "../auth/session.ts";
import { gapFor } from "../read.ts";
import { hasStatus } from "../transport/failures.ts";
import { execIn } from "./exec.ts";
import { hasGone, OutputTooLong } from "./failure.ts";
import { interfaceIPsOf } from "./interfaces.ts";
import { resolverOf } from "./resolver.ts";
import type { Run } from "./run.ts";
import { listenersOf } from "./sockets.ts";

const MAX_CONCURRENT_PODS = 8;
const COMMAND_TIMEOUT_MS = 10_000;
/** After this many failures on a node and no success, its other pods would only cost the same wait. */
const MAX_FAILURES_PER_NODE = 3;
const NO_TOOLS: Gap = { code: "not-applicable", reason: "the image has no shell, printenv or cat" };
const NO_PRINTENV: Gap = {
  code: "not-applicable",
  reason: "the image has no printenv, and a shell cannot read a variable with a dot or dash in its name",
};
const NOT_IPS: Gap = { code: "not-applicable", reason: "a variable holds something other than IPs" };
const MANAGED_HOSTS = "# Kubernetes-managed hosts file";

interface LookOptions {
  readonly timeoutMs?: number;
  readonly decode: Decoder;
  readonly onProgress: (done: number, total: number) => void;
}

/** How the commands on one node have fared so far. */
interface NodeHistory {
  hasAnswered: boolean;
  failures: number;
  lastError?: unknown;
}

/** Reads the address variables, resolver files, interfaces and sockets of running containers, with commands that change nothing. */
export async function lookInside(
  session: Session,
  looks: readonly Look[],
  { timeoutMs = COMMAND_TIMEOUT_MS, decode, onProgress }: LookOptions,
): Promise<Listing> {
  const refusals = new Map<string, unknown>();
  const nodes = new Map<string | undefined, NodeHistory>();
  let done = 0;
  const objects = await pLimit(MAX_CONCURRENT_PODS).map(looks, async (look) => {
    const { pod } = look;
    const node = nodes.get(pod.nodeName) ?? { hasAnswered: false, failures: 0 };
    nodes.set(pod.nodeName, node);
    const run: Run = async ({ name }, ...command) => {
      if (refusals.has(pod.namespace)) throw refusals.get(pod.namespace);
      if (!node.hasAnswered && node.failures >= MAX_FAILURES_PER_NODE) throw node.lastError;
      try {
        const output = await execIn(session, {
          namespace: pod.namespace,
          pod: pod.name,
          container: name,
          command,
          timeoutMs,
        });
        node.hasAnswered = true;
        return output;
      } catch (error) {
        if (hasStatus(error, 403) && error.detail?.includes("cannot")) refusals.set(pod.namespace, error);
        else if (error instanceof OutputTooLong) node.hasAnswered = true;
        else if (!hasGone(error)) {
          node.failures++;
          node.lastError = error;
        }
        throw error;
      }
    };
    const seen = look.gap ? withoutView(look.parts, look.gap) : await viewOf(look, run);
    onProgress(++done, looks.length);
    return decode(PodView, { metadata: { namespace: pod.namespace, name: pod.name }, ...seen });
  });
  return { resource: PodView, objects, covers: "all" };
}

function withoutView(parts: readonly ViewPart[], gap: Gap): object {
  return { variablesGap: gap, hosts: gap, interfaceIPs: gap, listeners: parts.includes("listeners") ? gap : undefined };
}

async function viewOf({ pod, parts, isBigEndian }: Look, run: Run): Promise<object> {
  const explained = (error: unknown): Gap => {
    if (error instanceof Problem) throw error;
    if (hasGone(error)) return { code: "not-applicable", reason: "the container has stopped" };
    return gapFor(error, `use pods/exec in namespace ${quoted(pod.namespace)}`);
  };
  const running = pod.containers.filter(({ isRunning }) => isRunning);
  const read: (VariableValue | Gap)[] = [];
  for (const container of running.filter(({ variables }) => variables.length > 0 && parts.includes("variables")))
    read.push(...(await variablesOf(container, run).catch((error: unknown) => [explained(error)])));
  const withHosts =
    pod.hostNetwork || !parts.includes("hosts") ? [] : running.filter(({ mountsHosts }) => !mountsHosts);
  const readsInterfaces = parts.includes("interfaces") && !pod.hostNetwork;
  return {
    variables: read.flatMap((each) => ("code" in each ? [] : each)),
    variablesGap: read.find((each) => "code" in each),
    hosts: withHosts.length > 0 ? await hostsOf(pod, withHosts, run).catch(explained) : undefined,
    interfaceIPs: readsInterfaces ? await interfaceIPsOf(running, run, isBigEndian).catch(explained) : undefined,
    listeners: parts.includes("listeners") ? await listenersOf(running, run, isBigEndian).catch(explained) : undefined,
    ...(parts.includes("resolver") && { resolver: await resolverOf(running, run).catch(explained) }),
  };
}

/** Names each variable, so that no other value leaves the container. */
async function variablesOf(container: Container, run: Run): Promise<(VariableValue | Gap)[]> {
  const names = container.variables.map(({ name }) => name);
  // Only a name that the shell can expand is safe in a script.
  const expandable = names.filter((name) => /^[a-z_]\w*$/i.test(name));
  const script = expandable.map((name) => `echo "$${name}"`).join("; ");
  const lines = script ? (await run(container, "sh", "-c", script))?.split("\n") : undefined;
  const read: (VariableValue | Gap)[] = [];
  for (const variable of container.variables) {
    const { name } = variable;
    const valueOf = (text: string | undefined): VariableValue | Gap => {
      const ips = ipList(text);
      return ips ? { ...variable, container: container.name, ips } : NOT_IPS;
    };
    const place = expandable.indexOf(name);
    if (lines && place >= 0) {
      read.push(valueOf(lines[place]));
      continue;
    }
    const printed = name.startsWith("-") ? undefined : await run(container, "printenv", name);
    // The shell has failed for this name too, so the others would fare no better.
    if (printed === undefined && place >= 0) return [...read, NO_TOOLS];
    read.push(printed === undefined ? NO_PRINTENV : valueOf(printed.trim()));
  }
  return read;
}

function ipList(text: string | undefined): readonly IP[] | undefined {
  const ips = text === "" ? [] : text?.split(",").map(parseIP);
  return ips?.every((ip) => ip !== undefined) ? ips : undefined;
}

/** The containers share one file, so the first that has the tools will do. */
async function hostsOf(pod: Pod, containers: readonly Container[], run: Run): Promise<{ ips: IP[] } | Gap> {
  for (const container of containers) {
    const text =
      (await run(container, "cat", "/etc/hosts")) ??
      (await run(container, "sh", "-c", 'while read -r line || [ -n "$line" ]; do echo "$line"; done </etc/hosts'));
    if (text === undefined) continue;
    if (!text.includes(MANAGED_HOSTS))
      return { code: "not-applicable", reason: "the container has replaced its /etc/hosts" };
    const entries = text.split("\n").map((line) => line.replace(/#.*/, "").trim().split(/\s+/));
    return {
      ips: entries.flatMap(([address = "", ...names]) =>
        names.includes(hostnameOf(pod)) ? (parseIP(address) ?? []) : [],
      ),
    };
  }
  return NO_TOOLS;
}
