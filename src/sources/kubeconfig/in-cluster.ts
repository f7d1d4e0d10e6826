import { existsSync, readFileSync } from "node:fs";
import { isIPv6 } from "node:net";
import { ANONYMOUS, type ClusterEntry, NO_CLUSTER, type UserEntry } from "./file.ts";
import type { Environment } from "./merge.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";

export interface PodIdentity {
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
  readonly namespace?: string;
}

/** The apiserver and service account of the pod that the plugin runs in, if it runs in one. */
export function podIdentity(env: Environment): PodIdentity | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  const present = (name: string): string | undefined => [`${SERVICE_ACCOUNT}/${name}`].find(existsSync);
  const tokenFile = host && port && present("token");
  if (!tokenFile) return undefined;
  const namespaceFile = present("namespace");
  return {
    cluster: {
      ...NO_CLUSTER,
      server: `https://${isIPv6(host) ? `[${host}]` : host}:${port}`,
      "certificate-authority": present("ca.crt"),
    },
    user: { ...ANONYMOUS, tokenFile },
    namespace: env.POD_NAMESPACE || (namespaceFile && readFileSync(namespaceFile, "utf8").trim()) || undefined,
  };
}
