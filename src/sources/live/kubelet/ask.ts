import { parseIP, texts } from "../../../address/ip.ts";
import type { Gap } from "../../../model/source.ts";
import { json, lenient, optional } from "../../../resources/shapes/modifiers.ts";
import { requiredText, text } from "../../../resources/shapes/scalars.ts";
import { tryParse } from "../../../resources/shapes/shape.ts";
import { list, object } from "../../../resources/shapes/structures.ts";
import type { API } from "../transport/api.ts";
import { isWebPage } from "../transport/failures.ts";
import type { Reply } from "../transport/http.ts";
import { type Failure, failureOfReply, failureOfRequest } from "./failure.ts";
import { flagsInCommandLine, flagsInFlagz, type KeptFlags } from "./flags.ts";

/** Linux takes 3 s to find that no machine has an address, and that error says more than a timeout. */
const TIMEOUT_MS = 5000;
/** The largest real answer, /flagz, has about 5 kB. */
const MAX_ANSWER_BYTES = 256_000;

const PROFILING_OFF: Gap = {
  code: "not-applicable",
  reason: "the kubelet does not show its flags: it has profiling off or no debugging handlers, and no /flagz",
};
const BUILT_IN: Gap = {
  code: "not-applicable",
  reason: "the kubelet does not show its flags: it is built into a program such as k3s, and has no /flagz",
};
const NO_CONFIGZ: Gap = {
  code: "not-applicable",
  reason: "the kubelet does not show its clusterDNS: it has its debugging handlers off",
};

const configz = json(
  object({ kubeletconfig: optional(object({ clusterDNS: list(requiredText), clusterDomain: lenient(text) })) }),
);

/** A KubeletAnswer before it is decoded, without its metadata. */
export interface Learnt extends Failure {
  readonly flags?: KeptFlags;
  readonly flagsGap?: Gap;
  readonly config?: { readonly clusterDNS: readonly string[]; readonly clusterDomain?: string };
  readonly configGap?: Gap;
}

/** The text of a page, nothing if the kubelet does not serve it, or why it could not be read. */
type Page = string | undefined | Gap;

/** Asks one kubelet whether it can be reached, and for its flags and its DNS settings. Nothing else outlives this call. */
export async function askKubelet(api: API, nodeName: string): Promise<Learnt> {
  const get = (path: string): Promise<Reply> =>
    api.relayed(`/api/v1/nodes/${encodeURIComponent(nodeName)}/proxy${path}`, TIMEOUT_MS, MAX_ANSWER_BYTES);
  const failure = await get("/healthz").then(failureOfHealthCheck, failureOfRequest);
  if (failure) return failure;

  const readPage = (path: string): Promise<Page> =>
    get(path).then(
      (reply) => pageOf(reply, path),
      (error: unknown) => pageGap(failureOfRequest(error), path),
    );
  const flags = await readFlags(readPage, nodeName);
  const config = configIn(await readPage("/configz"));
  return { isReached: true, ...flags, ...config };
}

function failureOfHealthCheck(reply: Reply): Failure | undefined {
  // A kubelet that fails one of its own checks, and marks that with [-], has been reached all the same.
  const isFromKubelet = reply.status === 200 ? !isWebPage(reply.body) : /^\[-\]/m.test(reply.body.toString());
  return isFromKubelet ? undefined : failureOfReply(reply);
}

function pageOf(reply: Reply, path: string): Page {
  if (reply.status === 200) return reply.body.toString();
  return [404, 405].includes(reply.status) ? undefined : pageGap(failureOfReply(reply), path);
}

function pageGap({ gap, connectionError = "" }: Failure, path: string): Gap {
  return gap ?? { code: "failed", reason: `could not read the kubelet's ${path}: ${connectionError}` };
}

async function readFlags(readPage: (path: string) => Promise<Page>, nodeName: string): Promise<Learnt> {
  const commandLine = await readPage("/debug/pprof/cmdline");
  const ownFlags = typeof commandLine === "string" && flagsInCommandLine(commandLine, nodeName);
  if (ownFlags) return { flags: ownFlags };

  const flagz = await readPage("/flagz");
  const listedFlags = typeof flagz === "string" && flagsInFlagz(flagz, nodeName);
  if (listedFlags) return { flags: listedFlags };

  const failure = [commandLine, flagz].find((page) => typeof page === "object");
  return { flagsGap: failure ?? (commandLine === undefined ? PROFILING_OFF : BUILT_IN) };
}

function configIn(page: Page): Learnt {
  if (typeof page !== "string") return { configGap: page ?? NO_CONFIGZ };
  const config = tryParse(configz, page)?.kubeletconfig;
  if (!config) return { configGap: { code: "failed", reason: "the kubelet's /configz is malformed" } };
  // The kubelet ignores an entry that is no IP.
  const clusterDNS = texts(config.clusterDNS.flatMap((entry) => parseIP(entry) ?? []));
  const { clusterDomain } = config;
  return { config: { clusterDNS, ...(clusterDomain && { clusterDomain }) } };
}
