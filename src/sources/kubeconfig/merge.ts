import { delimiter, join } from "node:path";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { type Kubeconfig, readKubeconfigFile } from "./file.ts";

export type Environment = Readonly<Partial<Record<string, string>>>;

export interface MergedKubeconfig extends Kubeconfig {
  /** Where it was looked for, and whether any of that exists. */
  readonly paths: readonly string[];
  readonly isFound: boolean;
}

/** Merges as kubectl does, where the first file to say something wins. client-node lets the last one win. */
export function loadKubeconfig(explicit: string | undefined, env: Environment): MergedKubeconfig {
  const paths = explicit === undefined ? searchPaths(env) : [explicit];
  const files = paths.flatMap((path) => readKubeconfigFile(path) ?? []);
  if (explicit !== undefined && files.length === 0) throw noKubeconfig(paths);
  const merged = <T>(pick: (file: Kubeconfig) => ReadonlyMap<string, T>): Map<string, T> => {
    const entries = new Map<string, T>();
    for (const [name, entry] of files.flatMap((file) => [...pick(file)]))
      if (!entries.has(name)) entries.set(name, entry);
    return entries;
  };
  return {
    paths,
    isFound: files.length > 0,
    currentContext: files.find((file) => file.currentContext)?.currentContext,
    clusters: merged((file) => file.clusters),
    users: merged((file) => file.users),
    contexts: merged((file) => file.contexts),
  };
}

export function noKubeconfig(paths: readonly string[]): Problem {
  return new Problem(
    paths.length > 0 ? `no kubeconfig found at ${paths.join(" or ")}` : "no kubeconfig found",
    "Name one with --kubeconfig or KUBECONFIG, or read saved objects with -f.",
  );
}

/** A file of ~/.kube. */
export function inKubeHome(name: string, env: Environment): string | undefined {
  const home = env.HOME || env.USERPROFILE;
  return home ? join(home, ".kube", name) : undefined;
}

function searchPaths(env: Environment): string[] {
  const paths = env.KUBECONFIG ? env.KUBECONFIG.split(delimiter) : [inKubeHome("config", env) ?? ""];
  return unique(paths.filter(Boolean));
}
