// Which of the rules that need `--exec` can run. A snapshot that was taken with the flag serves as well as the flag.
import { isCluster, type Source } from "../model/source.ts";
import { Node } from "../resources/core/node.ts";
import { NodeState } from "../resources/node-state/state.ts";
import { PodView } from "../resources/pod-view.ts";
import type { Rule } from "../rules/rule.ts";
import { Problem } from "../util/problem.ts";

export interface Insides {
  readonly ofNodes: boolean;
  readonly ofPods: boolean;
}

/** What a run can see inside. `--exec` must never pass in silence for a check that did not happen. */
export async function insidesOf(source: Source, exec: boolean): Promise<Insides> {
  if (isCluster(source)) return { ofNodes: exec, ofPods: exec };
  const [nodes, pods] = await Promise.all([NodeState, PodView].map((resource) => source.read({ resource })));
  const saved = { ofNodes: Boolean(nodes?.objects.length), ofPods: Boolean(pods?.objects.length) };
  if (!exec || saved.ofNodes || saved.ofPods) return saved;
  throw new Problem(
    "--exec needs a live cluster, or a snapshot that was taken with it",
    'Leave out --exec, or save the cluster with "snapshot --exec".',
  );
}

/** Without what it reads, such a rule would be "not checked" every time. One that was asked for by name says that. */
export function usableRules(
  rules: readonly Rule[],
  { ofNodes, ofPods }: Insides,
  namedRules: readonly string[] = [],
): Rule[] {
  return rules.filter(
    ({ id, needsExec, subject }) => !needsExec || (subject === Node ? ofNodes : ofPods) || namedRules.includes(id),
  );
}
