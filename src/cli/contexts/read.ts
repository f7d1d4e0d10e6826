import pLimit from "p-limit";
import {
  type AcrossContexts,
  type ClusterIdentity,
  type ContextFailure,
  type ContextResult,
  isSameCluster,
} from "../../model/contexts.ts";
import type { Source } from "../../model/source.ts";
import type { SourceOptions } from "../flags/source.ts";
import type { IO } from "../io.ts";
import { asProblem } from "../messages.ts";
import { withCluster } from "../source.ts";
import type { ChosenContexts } from "./choose.ts";
import { SharedTerminal } from "./shared-terminal.ts";

/** Only these clusters are in memory. */
const READ_AT_ONCE = 4;
/** More may be connecting, so that servers which never answer do not take the places of those that do. */
const OPEN_AT_ONCE = 8;

interface Success<T> extends ContextResult<T> {
  readonly identity: ClusterIdentity;
}

/** Calls `use` for each context, a few at a time. What it returns must not hold on to the cluster's objects. */
export async function readContexts<T>(
  { names, kubeconfig }: ChosenContexts,
  options: SourceOptions,
  io: IO,
  use: (source: Source, context: string) => Promise<T>,
): Promise<AcrossContexts<T>> {
  const terminal = new SharedTerminal(io, names.length);
  const whenFewAreRead = pLimit(READ_AT_ONCE);

  async function readOne(context: string): Promise<Success<T> | ContextFailure> {
    terminal.started(context);
    try {
      const surroundings = { ...terminal.partFor(context), kubeconfig };
      return await withCluster({ ...options, context }, io, surroundings, async (source) => {
        const value = await whenFewAreRead(use, source, context);
        return { context, value, identity: source.identity };
      });
    } catch (error) {
      const { message, nextStep } = asProblem(error);
      return { context, reason: message, nextStep };
    } finally {
      terminal.finished(context);
    }
  }

  const outcomes = await pLimit(OPEN_AT_ONCE).map(names, readOne);
  terminal.close();
  return {
    contexts: names,
    results: withSameClusters(outcomes.filter((outcome) => "value" in outcome)),
    failures: outcomes.filter((outcome) => "reason" in outcome),
    asOf: Date.now(),
  };
}

function withSameClusters<T>(successes: readonly Success<T>[]): ContextResult<T>[] {
  const clusters: Success<T>[] = [];
  return successes.map((success) => {
    const first = clusters.find(({ identity }) => isSameCluster(identity, success.identity));
    if (!first) clusters.push(success);
    return { context: success.context, value: success.value, sameClusterAs: first?.context };
  });
}
