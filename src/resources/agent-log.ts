// The line in which kube-proxy or a CNI's agent says why it is down. A log can hold secrets, so no other line is kept.
import { withoutSecrets } from "../util/secrets.ts";
import { shortened } from "../util/words.ts";
import { briefMetadata, identity, namespaceOf } from "./metadata.ts";
import type { Named } from "./reference.ts";
import { type ObjectOf, resource } from "./resource.ts";
import { choice, freeText } from "./shapes/scalars.ts";
import { object } from "./shapes/structures.ts";

const WORDS_OF_CAUSES = {
  "rules-refused": /Failed to execute iptables-restore|nftables sync failed/,
  "no-ipvs": /can't use the IPVS proxier/,
  "no-pod-cidr": /pod cidr not assigned/,
  "other-network": /doesn't contain .{0,100}PodCIDR/,
  "no-br-netfilter": /Failed to check br_netfilter/,
  "address-taken": /is already using the IPv[46] address/,
  "small-mtu": /too small for specified overlay MTU/,
};
export type LoggedCause = keyof typeof WORDS_OF_CAUSES;
const CAUSES = Object.keys(WORDS_OF_CAUSES) as LoggedCause[];

/** It has the name of the agent's pod. This is no kind of Kubernetes, but it is read and saved as one, so that a snapshot keeps it. */
export type AgentLog = ObjectOf<typeof AgentLog>;
export const AgentLog = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "AgentLog",
  apiName: "agentlogs",
  isNamespaced: true,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "agent's log line",
  plural: "agents' log lines",
  shape: object({ metadata: briefMetadata, cause: choice(CAUSES, "a known cause"), line: freeText }),
  slim: ({ metadata, cause, line = "" }) => ({
    kind: "AgentLog",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    cause,
    line,
  }),
});

/** The time and the place in the source, as klog and Calico put them before a message. */
const PREFIX = /^.{0,120}?\.go[: ]\d+[\]:] /;
const MAX_LINE_LENGTH = 300;

/** The object to decode for the end of a pod's log. Undefined if no line there names a known cause. */
export function agentLogObject({ namespace, name }: Named, logEnd: Buffer): object | undefined {
  for (const line of logEnd.toString().split("\n").reverse()) {
    const cause = CAUSES.find((each) => WORDS_OF_CAUSES[each].test(line));
    if (!cause) continue;
    // A credential that is cut in two would no longer be recognised.
    const message = withoutSecrets(line.replace(PREFIX, "").trim());
    return { metadata: { namespace, name }, cause, line: shortened(message, MAX_LINE_LENGTH) };
  }
  return undefined;
}
