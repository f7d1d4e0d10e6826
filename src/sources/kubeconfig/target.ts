import { Problem } from "../../util/problem.ts";
import { type ClusterOrigin, originName } from "../../model/source.ts";
import { listed, quoted } from "../../util/words.ts";
import { ANONYMOUS, type ClusterEntry, NO_CLUSTER, type UserEntry } from "./file.ts";
import { podIdentity } from "./in-cluster.ts";
import { kubercInForce } from "./kuberc.ts";
import { type Environment, loadKubeconfig, type MergedKubeconfig, noKubeconfig } from "./merge.ts";
import { findContradiction } from "./validate.ts";

/** What kubectl's connection flags say. A field is absent unless its flag was given. */
export interface Overrides {
  readonly kubeconfig?: string;
  readonly kuberc?: string;
  readonly context?: string;
  readonly clusterName?: string;
  readonly userName?: string;
  readonly cluster: Partial<ClusterEntry>;
  readonly user: Partial<UserEntry>;
}

/** The cluster and user that kubectl would use. */
export interface Target {
  readonly origin: ClusterOrigin;
  readonly namespace: string;
  readonly server: URL;
  readonly cluster: ClusterEntry;
  /** Absent where the credentials come from flags or a service account. */
  readonly userName?: string;
  readonly user: UserEntry;
  /** The file whose policy limits credential plugins. */
  readonly kuberc?: string;
}

export function chooseTarget(
  overrides: Overrides,
  env: Environment,
  config: MergedKubeconfig = loadKubeconfig(overrides.kubeconfig, env),
): Target {
  const contextName = overrides.context ?? config.currentContext;
  const context = required(config, "context", config.contexts, contextName);
  const clusterName = overrides.clusterName ?? context?.cluster;
  const userName = overrides.userName ?? context?.user;
  const named = {
    cluster:
      required(config, "cluster", config.clusters, overrides.clusterName) ?? config.clusters.get(clusterName ?? ""),
    user: required(config, "user", config.users, overrides.userName) ?? config.users.get(userName ?? ""),
  };

  const pod = podIdentity(env);
  const usesPod = pod !== undefined && (overrides.cluster.server ?? named.cluster?.server) === undefined;
  const base = usesPod ? pod : named;
  const cluster = overriddenCluster(base.cluster ?? NO_CLUSTER, overrides.cluster);
  const user = overriddenUser(base.user ?? ANONYMOUS, overrides.user, usesPod);
  // Without an address kubectl would try localhost:8080, but an error is more helpful.
  const address = cluster.server ?? (env.KUBERNETES_MASTER || undefined);
  if (address === undefined) throw noServer(config, contextName, clusterName);
  const server = serverURL(address);

  const isContextsServer = named.cluster?.server === address && overrides.clusterName === undefined;
  const origin = { context: contextName ?? "", ...(!(context && isContextsServer) && { server: server.origin }) };
  const fault = findContradiction(cluster, user, server);
  if (fault) throw new Problem(`cannot use ${originName(origin)}: ${fault}`, "Correct the kubeconfig or the flags.");
  const namespace = context?.namespace ?? pod?.namespace ?? "default";
  const isNamedUser = !usesPod && overrides.user.token === undefined;
  const kuberc = kubercInForce(overrides.kuberc, env);
  return { origin, namespace, server, cluster, userName: isNamedUser ? userName : undefined, user, kuberc };
}

function required<T>(
  config: MergedKubeconfig,
  kind: string,
  entries: ReadonlyMap<string, T>,
  name?: string,
): T | undefined {
  if (name === undefined) return undefined;
  const entry = entries.get(name);
  if (entry) return entry;
  if (!config.isFound) throw noKubeconfig(config.paths);
  throw new Problem(`the kubeconfig has no ${kind} ${quoted(name)}`, chooseAmong(kind, entries));
}

function chooseAmong(kind: string, entries: ReadonlyMap<string, unknown>): string {
  return entries.size > 0
    ? `Choose one with --${kind}: it has ${listed([...entries.keys()].map(quoted))}.`
    : "Add one, or read saved objects with -f.";
}

function noServer(config: MergedKubeconfig, context: string | undefined, cluster: string = ""): Problem {
  if (!config.isFound) return noKubeconfig(config.paths);
  if (context === undefined)
    return new Problem("the kubeconfig sets no current context", chooseAmong("context", config.contexts));
  return new Problem(
    `context ${quoted(context)} names cluster ${quoted(cluster)}, which has no usable server address`,
    "See what the kubeconfig holds with: kubectl config view",
  );
}

function overriddenCluster(cluster: ClusterEntry, flags: Partial<ClusterEntry>): ClusterEntry {
  const replacesTrust = flags["insecure-skip-tls-verify"] ?? flags["certificate-authority"];
  return {
    ...cluster,
    ...(replacesTrust && {
      "insecure-skip-tls-verify": false,
      "certificate-authority": undefined,
      "certificate-authority-data": undefined,
    }),
    ...(flags.server && { "tls-server-name": undefined }),
    ...flags,
  };
}

function overriddenUser(user: UserEntry, flags: Partial<UserEntry>, isServiceAccount: boolean): UserEntry {
  return {
    ...user,
    ...(isServiceAccount && flags.token && { tokenFile: undefined }),
    // As in kubectl from 1.35, a file that a flag names replaces the data that the kubeconfig embeds.
    ...(flags["client-certificate"] && { "client-certificate-data": undefined }),
    ...(flags["client-key"] && { "client-key-data": undefined }),
    ...flags,
    "as-user-extra": { ...user["as-user-extra"], ...flags["as-user-extra"] },
  };
}

function serverURL(text: string): URL {
  const address = text.includes("://") ? text : `http://${text}`;
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) {
    // The text is not shown, as a URL can hold a password.
    throw new Problem("the server's address is no HTTP or HTTPS URL", "Write it as https://HOST:PORT.");
  }
  const url = new URL(address);
  // kubectl sends neither of these, and they can hold a token.
  url.search = "";
  url.hash = "";
  return url;
}
