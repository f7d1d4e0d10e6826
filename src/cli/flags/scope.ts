import { readEveryKind } from "../../inspect/not-found.ts";
import { isInNamespace, type Scope } from "../../inspect/scope.ts";
import type { Resource } from "../../resources/resource.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { type CompletionContext, type Flag, flag, type FlagValues, switchFlag } from "../args/flag.ts";
import { labelSelector, namespaceName, withText } from "../args/values.ts";
import { splitTypeAndName } from "../names.ts";
import { withSource } from "../source.ts";
import { sourceFlags } from "./source.ts";

/** Completion gives up on a cluster early, because someone is waiting at a prompt. */
const COMPLETION_TIMEOUT_MS = 3000;

export const namespace: Flag<string | undefined> = flag({
  heading: "scope",
  short: "n",
  placeholder: "NAME",
  describe: "Use this namespace (default: the context's, or all that the files hold)",
  type: namespaceName,
  complete: (context) => namesToComplete("Namespace", context),
});

export const allNamespaces = switchFlag({ heading: "scope", short: "A", describe: "Use all namespaces" });

export const scopeFlags = {
  namespace,
  "all-namespaces": allNamespaces,
  selector: flag({
    heading: "scope",
    short: "l",
    placeholder: "SELECTOR",
    describe: "Report on objects with these labels, as in kubectl get",
    type: withText(labelSelector),
  }),
};

/** For a kind without namespaces. kubectl accepts -n and -A there too. */
export const clusterScopeFlags = {
  ...scopeFlags,
  namespace: { ...namespace, describe: "Has no effect, as these belong to the whole cluster" },
  "all-namespaces": { ...allNamespaces, describe: "Has no effect" },
};

export const manifestNamespace = {
  ...namespace,
  describe: "The namespace of Services whose manifest names none (default: the context's, a snapshot's, or default)",
};

/**
 * Checks at once that the names and flags go together. It returns a function because the default namespace is known
 * only when the source is open.
 */
export function chooseScope(
  resources: readonly Resource[],
  names: readonly string[],
  flags: Partial<FlagValues<typeof scopeFlags>>,
): (defaultNamespace?: string) => Scope {
  const isNamespaced = resources.some((resource) => resource.isNamespaced);
  if (names.length > 0 && flags.selector) {
    throw new Problem("a name cannot be given together with a selector", "Leave out the name or -l.");
  }
  return (defaultNamespace) => ({
    resources,
    names: unique(names),
    selector: flags.selector?.text,
    matchesLabels: flags.selector?.value,
    namespace: flags["all-namespaces"] || !isNamespaced ? undefined : (flags.namespace ?? defaultNamespace),
  });
}

/** Completes `NAME` or `NAMESPACE/NAME`, as far as the user has typed it. */
export async function completeName(resource: Resource, typed: string, context: CompletionContext): Promise<string[]> {
  const { type: within } = splitTypeAndName(typed);
  if (within === undefined) {
    // The names of a whole cluster would take too long.
    const isEverywhere = context.readFlags({ "all-namespaces": allNamespaces })["all-namespaces"];
    return resource.isNamespaced && isEverywhere ? [] : namesToComplete(resource, context);
  }
  if (!resource.isNamespaced || namespaceName.parse(within) === undefined) return [];
  return (await namesToComplete(resource, context, within)).map((name) => `${within}/${name}`);
}

/** The names of a kind, from the cluster or the files that the rest of the command line points to. */
async function namesToComplete(
  resource: Resource | "Namespace",
  { readFlags, io }: CompletionContext,
  typedNamespace?: string,
): Promise<string[]> {
  const options = readFlags(sourceFlags);
  if (options.filename.includes("-")) return [];
  const timeoutMs = options["request-timeout"] ?? COMPLETION_TIMEOUT_MS;
  return withSource({ ...options, "request-timeout": timeoutMs }, io, async (source) => {
    const isNamespaced = resource !== "Namespace" && resource.isNamespaced;
    const within = isNamespaced
      ? (typedNamespace ?? readFlags({ namespace }).namespace ?? source.namespace)
      : undefined;
    if (resource === "Namespace" || !resource.standsFor) return unique(await source.names(resource, within));
    const objects = await readEveryKind({ resource, namespace: within }, source);
    return unique(objects.filter((object) => isInNamespace({ namespace: within }, object)).map(({ name }) => name));
  });
}
