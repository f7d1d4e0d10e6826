import type { AcrossContexts } from "../../model/contexts.ts";
import { formatTime } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { API_VERSION, type DocumentHead } from "./common.ts";

/** The fields that the documents of a run on several contexts share. */
export interface ContextListDocument<Kind extends string> extends DocumentHead<Kind> {
  /** The contexts that gave no answer. */
  readonly failures: readonly { readonly context: string; readonly reason: string }[];
  /** The contexts that lead to the same cluster as an earlier one. */
  readonly aliases: readonly { readonly context: string; readonly sameClusterAs: string }[];
}

export function contextListDocument<Kind extends string>(
  kind: Kind,
  { contexts, results, failures, asOf }: AcrossContexts<unknown>,
): ContextListDocument<Kind> {
  return {
    apiVersion: API_VERSION,
    kind,
    version: VERSION,
    source: { contexts },
    asOf: formatTime(asOf),
    failures: failures.map(({ context, reason }) => ({ context, reason })),
    aliases: results.flatMap(({ context, sameClusterAs }) =>
      sameClusterAs === undefined ? [] : { context, sameClusterAs },
    ),
  };
}
