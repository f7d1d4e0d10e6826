import { existsSync, readFileSync } from "node:fs";
import which from "which";
import { text } from "../../resources/shapes/scalars.ts";
import { parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { decodeText, parseYAML } from "../../util/syntax.ts";
import { quoted } from "../../util/words.ts";
import { whyUnusable } from "../system-error.ts";
import { type Environment, inKubeHome } from "./merge.ts";

// 1.35 calls an entry's program `name`, and later releases `command`.
const preferences = object({
  credentialPluginPolicy: text,
  credentialPluginAllowlist: list(object({ name: text, command: text })),
});

/** The kuberc that kubectl would read, if any. Only the one that --kuberc names has to exist. */
export function kubercInForce(explicit: string | undefined, env: Environment): string | undefined {
  const isOff = env.KUBERC === "off" || env.KUBECTL_KUBERC === "false";
  if (explicit === undefined) {
    const path = isOff ? undefined : env.KUBERC || inKubeHome("kuberc", env);
    return path !== undefined && existsSync(path) ? path : undefined;
  }
  if (isOff) throw new Problem("KUBERC or KUBECTL_KUBERC turns kuberc off", "Unset it, or leave out --kuberc.");
  if (!existsSync(explicit)) throw new Problem(`no kuberc found at ${explicit}`, "Check the path after --kuberc.");
  return explicit;
}

/** Refuses a credential plugin that this kuberc forbids kubectl to run. */
export function requireAllowedPlugin(command: string, path: string | undefined, env: Environment): void {
  if (path === undefined) return;
  let settings;
  try {
    settings = parse(preferences, parseYAML(decodeText(readFileSync(path)), "configuration")[0]);
  } catch (error) {
    throw new Problem(`cannot use kuberc ${path}: ${whyUnusable(error)}`, "Correct it, or set KUBERC=off.");
  }

  const { credentialPluginPolicy: policy = "AllowAll", credentialPluginAllowlist: allowlist } = settings;
  const located = (program: string = ""): string => which.sync(program, { path: env.PATH, nothrow: true }) ?? program;
  const isListed = (): boolean => allowlist.some((entry) => located(entry.command ?? entry.name) === located(command));
  if (policy === "AllowAll" || (policy === "Allowlist" && isListed())) return;
  throw new Problem(
    `credentialPluginPolicy ${quoted(policy)} in ${path} forbids credential plugin ${quoted(command)}`,
    "Add it to credentialPluginAllowlist there, or choose another context with --context.",
  );
}
