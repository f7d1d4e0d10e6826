// Reads nodes through the hostNetwork pods that already run there, with commands that change nothing.
import pLimit from "p-limit";
import { type Gap, isReadFailure, type Listing, type NodeVisit } from "../../../model/source.ts";
import type { Decoder } from "../../../resources/decoder.ts";
import { NodeState } from "../../../resources/node-state/state.ts";
import type { Session } from "../auth/session.ts";
import { streamFrom } from "../exec/exec.ts";
import { filterReader } from "./filter/index.ts";
import { readNetwork } from "./network.ts";
import { readRulesets } from "./rulesets.ts";
import { serviceRulesReader } from "./service-rules/index.ts";
import { NodeShell, type Stream } from "./shell.ts";

/** Each of them runs up to five commands at once. */
const MAX_CONCURRENT_NODES = 8;
/** The first command is a small one, and shows whether the node answers at all. */
const FIRST_TIMEOUT_MS = 10_000;
const RULESET_TIMEOUT_MS = 60_000;
/** After this many nodes have failed and none has answered, the others would only cost the same wait. */
const MAX_FAILURES = 16;

interface ReadOptions {
  /** It replaces both of the usual limits. */
  readonly timeoutMs?: number;
  readonly decode: Decoder;
  readonly onProgress: (read: number, total: number) => void;
}

/** Gives a state for each node, even for one that could not be entered. */
export async function readNodes(
  session: Session,
  visits: readonly NodeVisit[],
  options: ReadOptions,
): Promise<Listing> {
  const streamWithin =
    (usualMs: number): Stream =>
    (entry, command, output) =>
      streamFrom(session, { ...entry, command, timeoutMs: options.timeoutMs ?? usualMs }, output);
  const failures: Gap[] = [];
  let answered = 0;

  async function read({ entries, gap, isBigEndian }: NodeVisit): Promise<object> {
    const givenUp = answered === 0 && failures.length >= MAX_FAILURES ? failures[0] : undefined;
    if (gap ?? givenUp) return { gap: gap ?? givenUp };
    // The images of most CNIs have `ip`, and kube-proxy's does not.
    const forNetwork = new NodeShell(entries, streamWithin(FIRST_TIMEOUT_MS)).lastly("kube-proxy");
    const { network, networkGap, hasIPVS } = await readNetwork(forNetwork, isBigEndian);
    if (networkGap && isReadFailure(networkGap)) {
      failures.push(networkGap);
      return { gap: networkGap };
    }
    answered++;
    const [filter, services] = [filterReader(), serviceRulesReader()];
    const unread = await readRulesets(
      new NodeShell(entries, streamWithin(RULESET_TIMEOUT_MS)),
      [filter, services],
      hasIPVS,
    );
    return { network, networkGap, filter: filter.result(unread), services: services.result(unread) };
  }

  let done = 0;
  const objects = await pLimit(MAX_CONCURRENT_NODES).map(visits, async (visit) => {
    const state = options.decode(NodeState, { metadata: { name: visit.name }, ...(await read(visit)) });
    options.onProgress(++done, visits.length);
    return state;
  });
  return { resource: NodeState, objects, covers: "all" };
}
