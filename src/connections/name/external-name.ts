// An ExternalName Service whose target does not resolve.
import { kubectl } from "../../advice/kubectl.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isInZone } from "../../replay/dns/names.ts";
import type { Reply } from "../../replay/dns/reply.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { blocks, type Fault } from "../fault.ts";
import { replyTo } from "./dns-server.ts";
import { clusterDomain } from "./dns-settings.ts";
import { fullNameOf, intentOf, missWording, withoutService } from "./missing-name.ts";

export interface BrokenAlias extends Fault {
  /** Set if the target is a short name of a Service. A proxy that reads the Service itself can still find that. */
  readonly isShort?: true;
}

/** For the reply at the end of some aliases. Undefined if it has addresses, or may have them outside the cluster. */
export function brokenAlias(reply: Reply, cluster: Snapshot): BrokenAlias | undefined {
  const alias = reply.aliases?.at(-1);
  if (!alias || reply.type === "addresses" || reply.type === "unknown") return undefined;
  if (reply.type === "forwarded" && reply.isStub) return undefined;
  const { name } = reply;
  const lead = `${qualifiedName(alias)} is an alias of ${name}`;
  const edit = { kubectl: [kubectl("edit", alias)], rule: "service-external-name" } as const;
  const intent = intentOf(name, alias.namespace, cluster);
  const isFull = isInZone(name, clusterDomain(cluster));

  // A single label says nothing of a namespace, so a Service of that name in any will do.
  const isMeant = (each: Service): boolean =>
    each.name === intent?.name && (each.namespace === intent.namespace || !name.includes("."));
  const meant = intent?.near.find((each) => each !== alias && isMeant(each));
  if (meant && !isFull) {
    return blocks("addresses", {
      ...edit,
      because: `${lead}, and DNS takes the target of an alias as a full name`,
      remedy: `Set its externalName to ${fullNameOf(meant, cluster)}.`,
      isInferred: reply.type === "forwarded",
      isShort: true,
    });
  }
  if (reply.type === "forwarded" && (isFull || intent?.certainty !== "sure")) return undefined;

  const specific = reply.type === "none" ? missWording(reply.miss, cluster) : undefined;
  if (specific && reply.type === "none" && reply.miss.type === "alias loop")
    return blocks("addresses", { ...specific, ...edit });
  if (specific) return blocks("addresses", { ...specific, because: `${lead}, and ${specific.because}` });
  const near = intent?.near.filter((each) => each !== alias) ?? [];
  const { because, restsOn } = withoutService({ certainty: "sure", ...intent, near }, () => "");
  const remedy = near[0]
    ? `If ${qualifiedName(near[0])} is meant, set the externalName to ${fullNameOf(near[0], cluster)}.`
    : "Create that Service, or correct the externalName.";
  return blocks("addresses", { ...edit, because: `${lead}, and ${because}`, remedy, restsOn });
}

/** The fault of this very Service. In a chain of aliases, that is the one which names the missing target. */
export function aliasFault(service: Service, cluster: Snapshot): BrokenAlias | undefined {
  const reply = replyTo(fullNameOf(service, cluster), clusterDomain(cluster), cluster);
  const isLoop = reply.type === "none" && reply.miss.type === "alias loop";
  const culprit = isLoop ? reply.service : reply.aliases?.at(-1);
  const fault = culprit === service ? brokenAlias(reply, cluster) : undefined;
  return fault?.rule ? fault : undefined;
}
