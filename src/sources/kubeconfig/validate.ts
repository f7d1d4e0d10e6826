import { quoted } from "../../util/words.ts";
import type { ClusterEntry, UserEntry } from "./file.ts";

const EXEC_VERSIONS = ["client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1"];

/** Why kubectl would refuse these settings, if it would. Picking one of two could mean acting as the wrong user. */
export function findContradiction(cluster: ClusterEntry, user: UserEntry, server: URL): string | undefined {
  const faults = {
    ...fileAndData("certificate-authority", cluster["certificate-authority"], cluster["certificate-authority-data"]),
    ...userFaults(user),
    ...(server.protocol === "https:" && tlsFaults(cluster, user)),
  };
  return Object.keys(faults).find((fault) => faults[fault]);
}

/** Maps the description of each fault to a value that is truthy if the settings have that fault. */
type Faults = Record<string, unknown>;

function fileAndData(name: string, file: string | undefined, data: string | undefined): Faults {
  return { [`it has both ${name} and ${name}-data`]: file && data };
}

function userFaults(user: UserEntry): Faults {
  const { exec } = user;
  const hasCertificate = user["client-certificate"] ?? user["client-certificate-data"];
  const extendsImpersonation = user["as-uid"] ?? user["as-groups"][0] ?? Object.keys(user["as-user-extra"])[0];
  return {
    ...fileAndData("client-certificate", user["client-certificate"], user["client-certificate-data"]),
    ...(hasCertificate && fileAndData("client-key", user["client-key"], user["client-key-data"])),
    "there is a client certificate but no key": hasCertificate && !(user["client-key"] ?? user["client-key-data"]),
    "it has both a token and a username or password": user.token && (user.username ?? user.password),
    "it impersonates a group, UID or extra, but no user": extendsImpersonation && !user.as,
    "it has both a credential plugin and an auth-provider": exec.command && user["auth-provider"].name,
    "its credential plugin has no command": exec.apiVersion && !exec.command,
    "its credential plugin needs an interactiveMode of Never, IfAvailable or Always":
      exec.command &&
      !/^(Never|IfAvailable|Always)$/.test(
        exec.interactiveMode ?? (exec.apiVersion?.endsWith("/v1") ? "" : "IfAvailable"),
      ),
  };
}

function tlsFaults(cluster: ClusterEntry, { exec, "auth-provider": { name: provider } }: UserEntry): Faults {
  const hasAuthority = cluster["certificate-authority"] ?? cluster["certificate-authority-data"];
  return {
    "it has both a certificate authority and insecure-skip-tls-verify":
      hasAuthority && cluster["insecure-skip-tls-verify"],
    [`its credential plugin needs the apiVersion ${EXEC_VERSIONS.join(" or ")}`]:
      exec.command && !EXEC_VERSIONS.includes(exec.apiVersion ?? ""),
    [`kubectl no longer supports the auth-provider ${quoted(provider ?? "")}; use its credential plugin`]:
      provider && provider !== "oidc",
  };
}
