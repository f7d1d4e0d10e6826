// A pod's search for a name in the cluster's DNS, and what its replies add up to.
import type { Snapshot } from "../../model/snapshot.ts";
import { canonicalName, isInZone } from "../../replay/dns/names.ts";
import type { Reply } from "../../replay/dns/reply.ts";
import { type Attempt, candidateNames, type ResolverKind, search } from "../../replay/dns/search.ts";
import type { Service } from "../../resources/core/service.ts";
import { blocks, type FaultWording, undecided, type Unknown } from "../fault.ts";
import { type Answer, failure, type Resolution } from "./answer.ts";
import type { Client } from "./client.ts";
import { replyTo, soundServers } from "./dns-server.ts";
import { coreDNSConfig, USUAL_DOMAIN } from "./dns-settings.ts";
import { brokenAlias } from "./external-name.ts";
import { type Intent, intentOf, missWording, withoutService } from "./missing-name.ts";

export function askClusterDNS(host: string, client: Client, cluster: Snapshot): Resolution {
  const ask = (name: string): Reply => replyTo(name, client.domain, cluster);
  const [kind = "glibc", ...otherKinds] = client.kinds;
  const attempts = search(host, client.conf, kind, ask);
  const answer = conclusion(host, attempts, client, cluster);

  const found = attempts.find(({ reply }) => reply.type === "addresses" || reply.aliases?.length);
  const dissenter = otherKinds.find((other) => {
    const others = search(host, client.conf, other, ask);
    if (answer.type === "failure") return others.at(-1)?.reply.type === "addresses";
    return found ? others.at(-1)?.asked !== found.asked : !others.some(({ reply }) => reply.type === "forwarded");
  });
  const telling = attempts.findLast(({ reply }) => reply.service ?? reply.aliases?.length)?.reply;
  const passesOutside =
    found && attempts.slice(0, attempts.indexOf(found)).some(({ reply }) => reply.type === "forwarded");
  const assumesCorefile = !soundServers(cluster) || coreDNSConfig(cluster)?.isInferred === true;
  const isInferred = client.isInferred || assumesCorefile || passesOutside === true;
  const doubt = dissenter && dependsOnResolver(host, dissenter, answer, client);
  // If the other resolver finds nothing, the connection can still be followed to the one answer that there is.
  const hasOtherAnswer = dissenter && search(host, client.conf, dissenter, ask).at(-1)?.reply.type === "addresses";
  const isOpen = doubt && hasOtherAnswer;
  return {
    answer: isOpen ? failure(doubt) : answer,
    doubt: isOpen ? undefined : doubt,
    servers: client.conf.servers,
    source: "cluster DNS",
    tried: attempts.map(({ asked }) => asked),
    aliases: telling?.aliases ?? [],
    service: telling?.service,
    isInferred: isInferred || (answer.type === "failure" && answer.fault.isInferred === true),
  };
}

function dependsOnResolver(host: string, dissenter: ResolverKind, answer: Answer, { conf }: Client): Unknown {
  const [works, fails] = answer.type === "failure" ? [dissenter, "glibc"] : ["glibc", dissenter];
  const searches = candidateNames(host, conf, dissenter).length > 1;
  const why = searches || answer.type === "failure" ? "gives up its search earlier" : "tries it only as it is written";
  const because = `${host} resolves with the resolver of ${works}, but that of ${fails} ${why}, and it is unknown which the client has`;
  return {
    ...undecided("addresses", because),
    remedy: "Dial the full name, or pass --exec to see the client's resolver.",
  };
}

function conclusion(host: string, attempts: readonly Attempt[], client: Client, cluster: Snapshot): Answer {
  const name = canonicalName(host);
  const last = attempts.at(-1)?.reply;
  if (last?.type === "addresses") return { type: "addresses", name: last.name, ips: last.ips, service: last.service };
  if (last?.type === "unknown") return failure(undecided("addresses", last.because));

  const fails = (wording: FaultWording, isInferred: boolean): Answer => {
    const because = `${host} does not resolve, as ${wording.because}`;
    if (client.otherSource === undefined) return failure(blocks("addresses", { ...wording, because, isInferred }));
    return failure(undecided("addresses", `${because}, unless ${client.otherSource} knows it`));
  };
  const aliased = attempts.find(({ reply }) => reply.aliases?.length)?.reply;
  if (aliased) {
    const fault = brokenAlias(aliased, cluster);
    return fault
      ? failure({ ...fault, because: `${host} does not resolve, as ${fault.because}` })
      : { type: "outside", name: aliased.name };
  }

  const intent = intentOf(name, client.namespace, cluster);
  const forwarded = attempts.filter(({ reply }) => reply.type === "forwarded");
  const asWritten = attempts.find(({ asked }) => asked === name)?.reply;
  if (asWritten?.type === "forwarded" && asWritten.isStub) return { type: "outside", name: asWritten.name };
  if (!intent) {
    const outside = asWritten?.type === "forwarded" ? asWritten : forwarded[0]?.reply;
    if (outside) return { type: "outside", name: outside.name };
    const wording = attempts
      .map(({ reply }) => reply.type === "none" && missWording(reply.miss, cluster))
      .findLast(Boolean);
    return fails(wording || { because: "the cluster's DNS has no such name", remedy: "Correct the name." }, false);
  }

  // A zone that someone has set up on purpose is expected to hold names that the cluster does not.
  const purposeful = forwarded.find(
    ({ asked, reply }) =>
      reply.name !== asked ||
      isInZone(asked, client.domain) ||
      client.ownSearches.some((domain) => asked === `${name}.${domain}`),
  );
  const wording =
    whyMissing(attempts, client, cluster) ??
    unusualSettings(name, intent, client) ??
    withoutService(intent, (service) => spelling(service, client));
  const inDoubt = purposeful ?? (intent.certainty === "possible" ? forwarded[0] : undefined);
  if (inDoubt) {
    const because = `${wording.because}, so ${inDoubt.reply.name} is asked of a server outside the cluster, whose answer is unseen`;
    return failure({ ...undecided("addresses", because), remedy: wording.remedy });
  }
  // The node's own search domains are tried too, and neither they nor their names are seen.
  return fails(wording, forwarded.length > 0 && intent.certainty !== "sure");
}

/** For a name that would be right in a cluster with the usual domain, and in a pod with the usual search list. */
function unusualSettings(name: string, { near: [meant] }: Intent, client: Client): FaultWording | undefined {
  if (meant && isInZone(name, USUAL_DOMAIN) && !isInZone(name, client.domain)) {
    return { because: `the cluster's domain is ${client.domain}`, remedy: `Dial ${spelling(meant, client)}.` };
  }
  const isShortName =
    meant &&
    (name === `${meant.name}.${meant.namespace}` || (name === meant.name && meant.namespace === client.namespace));
  if (!isShortName || client.conf.searches.includes(`svc.${client.domain}`)) return undefined;
  return {
    because: `the pod does not search svc.${client.domain}`,
    remedy: `Dial ${spelling(meant, client)}, or add the cluster's search domains to the pod's dnsConfig.`,
  };
}

/** The reason of the first reply that says more than that there is no such name. */
function whyMissing(attempts: readonly Attempt[], { domain }: Client, cluster: Snapshot): FaultWording | undefined {
  for (const { asked, reply } of attempts) {
    const wording = reply.type === "none" && isInZone(asked, domain) ? missWording(reply.miss, cluster) : undefined;
    if (wording) return wording;
  }
  return undefined;
}

/** The shortest name by which any resolver of this client finds the Service from any namespace. */
function spelling({ name, namespace }: Service, { conf, domain }: Client): string {
  const findsShortNames = conf.ndots > 1 && conf.searches.includes(`svc.${domain}`);
  return findsShortNames ? `${name}.${namespace}` : `${name}.${namespace}.svc.${domain}`;
}
