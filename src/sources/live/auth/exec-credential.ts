import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { Readable } from "node:stream";
import { isatty } from "node:tty";
import spawn from "cross-spawn";
import which from "which";
import { text, time } from "../../../resources/shapes/scalars.ts";
import { parse, type Value } from "../../../resources/shapes/shape.ts";
import { object } from "../../../resources/shapes/structures.ts";
import { codeOf, Problem } from "../../../util/problem.ts";
import { parseYAML } from "../../../util/syntax.ts";
import { quoted } from "../../../util/words.ts";
import type { ClusterEntry } from "../../kubeconfig/file.ts";
import { requireAllowedPlugin } from "../../kubeconfig/kuberc.ts";
import type { Environment } from "../../kubeconfig/merge.ts";
import type { Target } from "../../kubeconfig/target.ts";
import { plainReason } from "../../system-error.ts";

const MAX_OUTPUT_BYTES = 1_000_000;

const status = object({ token: text, clientCertificateData: text, clientKeyData: text, expirationTimestamp: time });
const reply = object({ apiVersion: text, status });

export type ExecCredential = Value<typeof status>;

/** Runs the user's credential plugin. client-node's runner hides its prompts, so that a browser login hangs. */
export async function runCredentialPlugin(
  { user, userName = "", cluster, kuberc }: Target,
  env: Environment,
  timeoutMs?: number,
): Promise<ExecCredential> {
  const { command = "", args, apiVersion, interactiveMode, provideClusterInfo, installHint } = user.exec;
  requireAllowedPlugin(command, kuberc, env);
  const plugin = `credential plugin ${quoted(command)} of user ${quoted(userName)}`;
  const interactive = interactiveMode !== "Never" && isatty(0);
  if (interactiveMode === "Always" && !interactive)
    throw new Problem(`${plugin} needs a terminal`, "Run this from one.");

  const spec = { interactive, ...(provideClusterInfo && { cluster: clusterInfo(cluster) }) };
  // As for kubectl, a PATH among its own variables has no say in which program runs.
  const child = spawn(which.sync(command, { path: env.PATH, nothrow: true }) ?? command, args, {
    stdio: [interactive ? "inherit" : "ignore", "pipe", "inherit"],
    signal: timeoutMs === undefined ? undefined : AbortSignal.timeout(timeoutMs),
    env: {
      ...env,
      ...Object.fromEntries(user.exec.env.map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: "ExecCredential", apiVersion, spec }),
    },
  });
  const tryAgain = "Log in again, and check that kubectl get nodes works.";
  const [output] = await Promise.all([readOutput(child.stdout as Readable), once(child, "close")]).catch(
    (error: unknown) => {
      if (timeoutMs !== undefined && codeOf(error) === "ABORT_ERR") {
        throw new Problem(`${plugin} did not finish within ${timeoutMs / 1000} s`, tryAgain);
      }
      const hint = codeOf(error) === "ENOENT" ? installHint : undefined;
      throw new Problem(
        `cannot run ${plugin}: ${plainReason(error)}`,
        hint ?? "Install it, or correct the kubeconfig.",
      );
    },
  );
  if (child.exitCode !== 0)
    throw new Problem(`${plugin} failed (${child.signalCode ?? `exit code ${child.exitCode ?? ""}`})`, tryAgain);

  const { apiVersion: printedVersion, status: credential } = parseReply(output) ?? {};
  if (!credential || !(credential.token ?? (credential.clientCertificateData && credential.clientKeyData)))
    throw new Problem(`${plugin} printed no credential`, tryAgain);
  if (printedVersion === apiVersion) return credential;
  throw new Problem(
    `${plugin} answered in another apiVersion than the kubeconfig's ${apiVersion ?? ""}`,
    "Update the credential plugin, and have it write the kubeconfig again.",
  );
}

/** Stops reading, which ends a plugin that keeps writing, once there is more than any credential takes. */
async function readOutput(stdout: Readable): Promise<string> {
  let output = "";
  for await (const piece of stdout.setEncoding("utf8") as AsyncIterable<string>) {
    output += piece;
    if (output.length > MAX_OUTPUT_BYTES) break;
  }
  return output;
}

/** kubectl takes YAML too. Why the output is bad is not told, as that could quote a token. */
function parseReply(output: string): Value<typeof reply> | undefined {
  try {
    return parse(reply, parseYAML(output, "configuration")[0]);
  } catch {
    return undefined;
  }
}

function clusterInfo(cluster: ClusterEntry): Record<string, unknown> {
  const caFile = cluster["certificate-authority"];
  return {
    server: cluster.server,
    "tls-server-name": cluster["tls-server-name"],
    "insecure-skip-tls-verify": cluster["insecure-skip-tls-verify"],
    "certificate-authority-data": caFile ? readFileSync(caFile, "base64") : cluster["certificate-authority-data"],
    "proxy-url": cluster["proxy-url"],
    "disable-compression": cluster["disable-compression"] || undefined,
    config: cluster.extensions.find(({ name }) => name === "client.authentication.k8s.io/exec")?.extension,
  };
}
