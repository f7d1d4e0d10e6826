import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { converted } from "../../resources/shapes/modifiers.ts";
import { anything, requiredText, text, writtenFlag } from "../../resources/shapes/scalars.ts";
import { parse, ShapeError, type Value } from "../../resources/shapes/shape.ts";
import { list, mapOf, object, stringMap } from "../../resources/shapes/structures.ts";
import { codeOf, Problem } from "../../util/problem.ts";
import { decodeText, parseYAML } from "../../util/syntax.ts";
import { quoted } from "../../util/words.ts";
import { whyUnusable } from "../system-error.ts";

const textOrEmpty = converted(text, (value = "") => value);

const cluster = object({
  server: text,
  "certificate-authority": text,
  "certificate-authority-data": text,
  "insecure-skip-tls-verify": writtenFlag,
  "tls-server-name": text,
  "proxy-url": text,
  "disable-compression": writtenFlag,
  extensions: list(object({ name: text, extension: anything })),
});

const exec = object({
  apiVersion: text,
  command: text,
  args: list(textOrEmpty),
  env: list(object({ name: requiredText, value: textOrEmpty })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: writtenFlag,
});

const user = object({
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
  "as-groups": list(requiredText),
  "as-user-extra": mapOf(list(requiredText)),
  "auth-provider": object({ name: text, config: stringMap }),
  exec,
});

const context = object({ cluster: text, user: text, namespace: text });

const schema = object({
  "current-context": text,
  clusters: list(object({ name: text, cluster })),
  users: list(object({ name: text, user })),
  contexts: list(object({ name: text, context })),
});

export type ClusterEntry = Value<typeof cluster>;
export type UserEntry = Value<typeof user>;
export type ContextEntry = Value<typeof context>;

export const NO_CLUSTER: ClusterEntry = parse(cluster, {});
export const ANONYMOUS: UserEntry = parse(user, {});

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
    const config = parse(schema, parseYAML(decodeText(readFileSync(path)), "configuration")[0]);
    const clusters = config.clusters.map(({ name, cluster }) => ({
      name,
      cluster: { ...cluster, "certificate-authority": absolute(cluster["certificate-authority"]) },
    }));
    const users = config.users.map(({ name, user }) => ({ name, user: withAbsolutePaths(user, absolute) }));
    return {
      currentContext: config["current-context"],
      clusters: byName(clusters, "cluster"),
      users: byName(users, "user"),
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

function withAbsolutePaths(user: UserEntry, absolute: (file: string | undefined) => string | undefined): UserEntry {
  const { command } = user.exec;
  // A bare command is looked up on PATH.
  const isPath = /[\\/]/.test(command ?? "");
  return {
    ...user,
    tokenFile: absolute(user.tokenFile),
    "client-certificate": absolute(user["client-certificate"]),
    "client-key": absolute(user["client-key"]),
    exec: { ...user.exec, command: isPath ? absolute(command) : command },
  };
}

function byName<K extends string, E extends { name?: string } & Record<K, unknown>>(
  entries: readonly E[],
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
