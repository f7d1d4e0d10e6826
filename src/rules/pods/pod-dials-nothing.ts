import { type DeadEnd, deadEndsOf, isLookedInto } from "../../connections/configured-hosts.ts";
import type { Fault } from "../../connections/fault.ts";
import { offersGap } from "../../facts/services/offers.ts";
import { clientDetails } from "../../inputs/details.ts";
import { DIAL_INPUTS } from "../../inputs/dials.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import type { Dial } from "../../resources/core/pod-dials.ts";
import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type NonEmpty, unique } from "../../util/collections.ts";
import { latest } from "../../util/time.ts";
import { sinceGiven } from "../grace.ts";
import { type Discrepancy, rule } from "../rule.ts";

const MAX_EXPLAINED = 3;

type SureDeadEnd = DeadEnd & { readonly fault: Fault };

export const podDialsNothing = rule({
  id: "pod-dials-nothing",
  subject: Pod,
  summary: "A pod is told to connect to a name or a port that the cluster does not have.",
  docs: {
    fires:
      "An argument or variable names a host in the cluster that does not resolve from this pod, or a port that the " +
      "host's Service lacks. A sweep looks only into pods that are not ready. Name a pod to have it looked into anyway.",
    severity:
      "Warning if the pod is not ready, and otherwise info. Info too if the name only lacks a ready endpoint, as the " +
      "names of a StatefulSet's pods do while they start.",
    quietOn:
      "Names outside the cluster, IPs, references to variables that cannot be expanded, values from ConfigMaps and " +
      "Secrets, and whatever is neither a URL nor given to a name such as `DB_HOST` or `--server`.",
    fix: "Correct the name or the port, create the Service, or set the `dnsPolicy` that the finding gives.",
  },
  needs: [clientDetails],
  consults: DIAL_INPUTS,
  grace: sinceGiven("the later of the pod's creation and that of the Service that it dials"),
  check(pod, cluster, isNamed) {
    if (!isLookedInto(pod, isNamed)) return undefined;
    const all = deadEndsOf(pod, cluster);
    const sure = all.filter((each): each is SureDeadEnd => each.fault.effect === "blocks");
    const inDoubt = all.filter(({ fault }) => fault.effect !== "blocks");
    const gap = inDoubt.map((each) => gapBehind(each, pod, cluster)).find(Boolean);
    const [first, ...rest] = weightiest(sure, cluster);
    return first ? [findingOn(pod, [first, ...rest]), gap] : gap;
  },
});

/** A name may also be in doubt because of a server outside the cluster, and no wider read would settle that. */
function gapBehind({ resolution: { service } }: DeadEnd, { namespace }: Pod, cluster: Snapshot): Gap | undefined {
  if (service) return offersGap(service, cluster);
  return (
    cluster.gap(Service, namespace) ?? (cluster.coversAllNamespaces(Service) ? undefined : cluster.failureOf(Service))
  );
}

function lacksOnlyEndpoint({ resolution: { answer, service, aliases } }: DeadEnd): boolean {
  return answer.type === "failure" && service !== undefined && aliases.length === 0;
}

/** A finding has one severity, so lesser faults and those that the input does not prove wait for the others. */
function weightiest(all: readonly SureDeadEnd[], cluster: Snapshot): readonly SureDeadEnd[] {
  const lasting = all.filter((each) => !lacksOnlyEndpoint(each));
  const proven = lasting.filter(({ fault: { restsOn } }) => !restsOn || !cluster.mayLackSome(restsOn.absenceOf));
  return [proven, lasting].find((each) => each.length > 0) ?? all;
}

function addressOf({ host, port }: Dial): string {
  return port === undefined ? host : `${host}:${port}`;
}

function findingOn(pod: Pod, deadEnds: NonEmpty<SureDeadEnd>): Discrepancy {
  const [first] = deadEnds;
  const explained = deadEnds.slice(0, MAX_EXPLAINED);
  const services = unique(deadEnds.flatMap(({ resolution }) => resolution.service ?? []));
  const reported = deadEnds.map(({ dial }) => addressOf(dial));
  return {
    severity: pod.isReady || lacksOnlyEndpoint(first) ? "info" : "warning",
    field: "spec.containers",
    reported,
    computed: [],
    message: `${qualifiedName(pod)} is told to dial ${addressOf(first.dial)}, but ${first.fault.because}.`,
    remedy: unique(explained.map(({ fault }) => fault.remedy)).join(" "),
    kubectl: first.fault.kubectl,
    evidence: explained.map((each) => evidenceOf(each) + (each === first ? "" : `, but ${each.fault.because}`)),
    restsOn: first.fault.restsOn,
    related: services,
    // A Service that is applied together with its client may have been missing only for a moment.
    rereads: first.fault.restsOn && [{ ...Service.ref, namespace: pod.namespace }],
    cause: `${pod.namespace}/${pod.owner ?? pod.name} ${reported.join()}`,
    since: latest(pod.created, ...services.map(({ created }) => created)),
  };
}

function evidenceOf({ dial }: DeadEnd): string {
  return `an argument or variable of container ${dial.container} names ${addressOf(dial)}`;
}
