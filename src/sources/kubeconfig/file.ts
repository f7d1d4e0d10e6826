import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as v from "valibot";
import { codeOf, Problem } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { checked, list, part, ShapeError, stringMap, text, writtenFlag } from "../decode/fields.ts";
import { decodeText, parseYAML } from "../../util/syntax.ts";
import { whyUnusable } from "../system-error.ts";

const cluster = part({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": writtenFlag,
  "tls-server-name": text,
  "proxy-url": text,
  "disable-compression": writtenFlag,
  extensions: list(part({ name: text, extension: v.optional(v.unknown()) })),
});

const exec = part({
  apiVersion: text,
  command: text,
  args: list(v.nullish(v.string(), "")),
  env: list(part({ name: v.string(), value: v.nullish(v.string(), "") })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: writtenFlag,
});

const user = part({
  token: text,
  tokenFile: text,
  "client-certificate": text,
  "client-certificate-data": text,
  "client-key": text,
  "client-key-data": text,
  username: text,
  password: text,
  as: text,
  "as-uid": text,
  "as-groups": list(v.string()),
  "as-user-extra": v.nullish(v.record(v.string(), list(v.string())), {}),
  "auth-provider": part({ name: text, config: stringMap }),
  exec,
});

const context = part({ cluster: text, user: text, namespace: text });

const schema = part({
  "current-context": text,
  clusters: list(part({ name: text, cluster })),
  users: list(part({ name: text, user })),
  contexts: list(part({ name: text, context })),
});

export type ClusterEntry = v.InferOutput<typeof cluster>;
export type UserEntry = v.InferOutput<typeof user>;
export type ContextEntry = v.InferOutput<typeof context>;

export const NO_CLUSTER: ClusterEntry = checked(cluster, {});
export const ANONYMOUS: UserEntry = checked(user, {});

export interface Kubeconfig {
  readonly currentContext?: string;
  readonly clusters: ReadonlyMap<string, ClusterEntry>;
  readonly users: ReadonlyMap<string, UserEntry>;
  readonly contexts: ReadonlyMap<string, ContextEntry>;
}

/** Reads one kubeconfig, with its relative paths made absolute. Undefined if it does not exist. */
export function readKubeconfigFile(path: string): Kubeconfig | undefined {
  const absolute = (file: string | undefined): string | undefined => file && resolve(dirname(path), file);
  try {
    const config = checked(schema, parseYAML(decodeText(readFileSync(path)), "configuration")[0]);
    for (const { cluster } of config.clusters)
      cluster["certificate-authority"] = absolute(cluster["certificate-authority"]);
    for (const { user } of config.users) {
      for (const key of ["tokenFile", "client-certificate", "client-key"] as const) user[key] = absolute(user[key]);
      // A bare command is looked up on PATH.
      if (/[\\/]/.test(user.exec.command ?? "")) user.exec.command = absolute(user.exec.command);
    }
    return {
      currentContext: config["current-context"],
      clusters: byName(config.clusters, "cluster"),
      users: byName(config.users, "user"),
      contexts: byName(config.contexts, "context"),
    };
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Problem(
      `cannot use kubeconfig ${path}: ${whyUnusable(error)}`,
      "Correct it, or name another with --kubeconfig.",
    );
  }
}

function byName<K extends string, E extends { name?: string } & Record<K, unknown>>(
  entries: E[],
  key: K,
): Map<string, E[K]> {
  const named = new Map<string, E[K]>();
  for (const entry of entries) {
    const name = entry.name ?? "";
    if (named.has(name)) throw new ShapeError(`it defines ${key} ${quoted(name)} twice`);
    named.set(name, entry[key]);
  }
  return named;
}
