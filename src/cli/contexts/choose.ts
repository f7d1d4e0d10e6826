import { loadKubeconfig, type MergedKubeconfig, noKubeconfig } from "../../sources/kubeconfig/merge.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { listed, quoted } from "../../util/words.ts";
import type { ManySourceOptions } from "../flags/contexts.ts";
import type { IO } from "../io.ts";

export interface ChosenContexts {
  readonly names: readonly string[];
  /** It is read only once, as it may be a pipe. */
  readonly kubeconfig: MergedKubeconfig;
}

/** The contexts that --contexts or --all-contexts chooses. Undefined if neither is given. */
export function chooseContexts(flags: ManySourceOptions, io: IO): ChosenContexts | undefined {
  if (flags.contexts.length === 0 && !flags["all-contexts"]) return undefined;
  refuseOtherSources(flags);
  const kubeconfig = loadKubeconfig(flags.kubeconfig, io.env);
  if (!kubeconfig.isFound) throw noKubeconfig(kubeconfig.paths);
  const known = [...kubeconfig.contexts.keys()].sort();
  if (known.length === 0) throw new Problem("the kubeconfig has no context", "Add one, or read saved objects with -f.");
  if (flags["all-contexts"]) return { names: known, kubeconfig };

  // A context's own name may have a comma.
  const patterns = flags.contexts.flatMap((text) => (known.includes(text) ? text : text.split(",")));
  return { names: unique(patterns.flatMap((pattern) => namesMatching(pattern, known))), kubeconfig };
}

function refuseOtherSources(flags: ManySourceOptions): void {
  const given = flags["all-contexts"] ? "--all-contexts" : "--contexts";
  const rivals = {
    "--contexts": flags["all-contexts"] && flags.contexts.length > 0,
    "--context": flags.context !== undefined,
    "--cluster": flags.cluster !== undefined,
    "--server": flags.server !== undefined,
    "-f": flags.filename.length > 0,
  };
  const [rival] = Object.entries(rivals).find(([, isGiven]) => isGiven) ?? [];
  if (rival) throw new Problem(`${given} and ${rival} both say what to read`, "Leave out one of them.");
}

/** A mistyped name is refused, so that no cluster is left out unnoticed. */
function namesMatching(pattern: string, known: readonly string[]): string[] {
  if (known.includes(pattern)) return [pattern];
  const names = known.filter((name) => matches(pattern.trim(), name));
  if (names.length > 0) return names;
  throw new Problem(
    `the kubeconfig has no context ${pattern.includes("*") ? "that matches " : ""}${quoted(pattern)}`,
    `It has ${listed(known.map(quoted))}. List them with: kubectl config get-contexts`,
  );
}

/** Unlike in a file's path, `*` also stands for slashes, which the names of EKS and OpenShift have. */
function matches(pattern: string, name: string): boolean {
  const literals = pattern.split(/\*+/).map((piece) => piece.replace(/[\\^$.+?()[\]{}|]/g, "\\$&"));
  return new RegExp(`^${literals.join(".*")}$`, "s").test(name);
}
