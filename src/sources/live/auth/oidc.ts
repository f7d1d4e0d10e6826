import { execFile } from "node:child_process";
import { OpenIDConnectAuth } from "@kubernetes/client-node/dist/oidc_auth.js";
import { Problem } from "../../../util/problem.ts";
import type { Time } from "../../../util/time.ts";
import { quoted } from "../../../util/words.ts";
import type { Environment } from "../../kubeconfig/merge.ts";
import { chooseTarget, type Overrides, type Target } from "../../kubeconfig/target.ts";

/** kubectl counts a token as expired this much early. */
const MARGIN_MS = 10_000;
const REFRESH_TIMEOUT_MS = 30_000;

interface IdentityToken {
  readonly token: string;
  readonly expires: Time;
}

/**
 * The ID token of the `oidc` auth-provider. An expired one is left to kubectl to refresh: a refresh token may work only
 * once, so whoever uses it has to write its successor into the kubeconfig.
 */
export async function identityToken(target: Target, overrides: Overrides, env: Environment): Promise<IdentityToken> {
  const stored = unexpiredToken(target);
  if (stored) return stored;
  const { kubeconfig, context, clusterName: cluster, userName: user } = overrides;
  const flags = Object.entries({ kubeconfig, context, cluster, user }).flatMap(([name, value]) =>
    value ? `--${name}=${value}` : [],
  );
  await new Promise((resolve) => {
    execFile(
      env.KUBECTL_PATH ?? "kubectl",
      [...flags, "get", "--raw", "/version"],
      { env, timeout: REFRESH_TIMEOUT_MS },
      resolve,
    );
  });
  const refreshed = unexpiredToken(chooseTarget(overrides, env));
  if (refreshed) return refreshed;
  throw new Problem(
    `the OIDC token of user ${quoted(target.userName ?? "")} has expired, and kubectl could not refresh it`,
    "Log in again, and check that kubectl get nodes works.",
  );
}

function unexpiredToken({ user }: Target): IdentityToken | undefined {
  const token = user["auth-provider"].config["id-token"] ?? "";
  try {
    const expires = OpenIDConnectAuth.expirationFromToken(token) * 1000 - MARGIN_MS;
    return expires > Date.now() ? { token, expires } : undefined;
  } catch {
    // The parser's message would quote the token.
    return undefined;
  }
}
