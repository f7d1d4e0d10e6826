import { readFileSync } from "node:fs";
import type { User } from "@kubernetes/client-node/dist/config_types.js";
import type { Time } from "../../../util/time.ts";
import type { UserEntry } from "../../kubeconfig/file.ts";
import type { Environment } from "../../kubeconfig/merge.ts";
import type { Overrides, Target } from "../../kubeconfig/target.ts";

export interface Credentials {
  readonly user: User;
  /** When to get them anew. Absent for ones that cannot change. */
  readonly expires?: Time;
}

/** Service account tokens are rotated in place. */
const TOKEN_FILE_LIFE_MS = 60_000;

/** Whether a login can need the terminal or a browser. kubectl's refresh of an OIDC token counts, as it rewrites the kubeconfig. */
export function mayPrompt({ exec, "auth-provider": provider }: UserEntry): boolean {
  return provider.name !== undefined || (exec.command !== undefined && exec.interactiveMode !== "Never");
}

export async function obtainCredentials(
  target: Target,
  overrides: Overrides,
  env: Environment,
  pluginTimeoutMs?: number,
): Promise<Credentials> {
  const { user } = target;
  // kubectl sends no credentials over plain HTTP.
  if (target.server.protocol === "http:") return { user: { name: "anonymous" } };
  const own: User = {
    name: "user",
    token: tokenOf(user),
    certFile: user["client-certificate"],
    certData: user["client-certificate-data"],
    ...((user["client-certificate"] ?? user["client-certificate-data"]) && {
      keyFile: user["client-key"],
      keyData: user["client-key-data"],
    }),
    username: user.username,
    password: user.password ?? "",
  };
  if (user.tokenFile !== undefined) return { user: own, expires: Date.now() + TOKEN_FILE_LIFE_MS };
  if (own.token !== undefined || own.username !== undefined) return { user: own };

  if (user["auth-provider"].name !== undefined) {
    const { token, expires } = await (await import("./oidc.ts")).identityToken(target, overrides, env);
    return { user: { ...own, token }, expires };
  }
  if (user.exec.command === undefined || (own.certFile ?? own.certData) !== undefined) return { user: own };
  const issued = await (await import("./exec-credential.ts")).runCredentialPlugin(target, env, pluginTimeoutMs);
  const base64 = (pem: string | undefined): string | undefined => pem && Buffer.from(pem).toString("base64");
  return {
    user: {
      name: "user",
      token: issued.token,
      certData: base64(issued.clientCertificateData),
      keyData: base64(issued.clientKeyData),
    },
    expires: issued.expirationTimestamp ?? Infinity,
  };
}

/** A token file outranks a token, which stands in if the file is unreadable. */
function tokenOf({ token, tokenFile }: UserEntry): string | undefined {
  if (tokenFile === undefined) return token;
  try {
    return readFileSync(tokenFile, "utf8").trim() || token;
  } catch (error) {
    if (token === undefined) throw error;
    return token;
  }
}
