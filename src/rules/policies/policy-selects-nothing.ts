import { isSlip } from "../../connections/service/nearest-pod.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { CALICO_LABELS, CILIUM_LABELS } from "../../facts/policies/parties.ts";
import {
  knownNamespaces,
  labelsRequiredBy,
  membersOf,
  namespacesOf,
  podGroups,
  type PodSet,
  templates,
} from "../../facts/policies/pod-sets.ts";
import { policyName } from "../../facts/policies/translation.ts";
import { type Unmatched, unmatchedSets } from "../../facts/policies/unmatched.ts";
import { MATCHES_OF_POLICIES } from "../../inputs/policy-rules.ts";
import { refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { peerText } from "../../replay/policy/conditions.ts";
import { ALL_WORKLOADS, WORKLOADS } from "../../resources/apps/workloads.ts";
import { Namespace, NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import { Pod } from "../../resources/core/pod.ts";
import { labelTexts } from "../../resources/metadata.ts";
import type { Resource } from "../../resources/resource.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { SpellingIndex } from "../../util/spelling.ts";
import { listed } from "../../util/words.ts";
import { policyRule } from "../policy-rule.ts";

export const policySelectsNothing = policyRule({
  id: "policy-selects-nothing",
  summary: "A policy's subject or one of its peers matches no pod and no workload.",
  docs: {
    fires:
      "A selector matches no namespace, or no pod and no pod template of a workload, a Job or a CronJob. The finding " +
      "offers a label that is spelt alike, or names the namespace whose pods do have the labels.",
    severity: "Info, as a policy is often applied before its pods.",
    computed: "The label that was probably meant.",
    quietOn:
      "Empty selectors, workloads that are scaled to zero, and selectors whose pods or namespaces were not read. Also " +
      "those that may mean Calico's network sets or host endpoints, or pods of another cluster.",
    fix: "Correct the selector, or remove it if its pods are gone for good.",
  },
  consults: MATCHES_OF_POLICIES,
  check(policy, cluster) {
    const [first, ...others] = unmatchedSets(policy, cluster).filter((each) => !isBeyondInput(each, cluster));
    if (!first) return failureIn([Pod], policy.namespace, cluster);
    const { set, lacks } = first;
    const failure = lacks === "pod" ? failureIn(ALL_WORKLOADS, set.namespace, cluster) : undefined;
    if (failure) return failure;

    const near = nearLabel(first, cluster);
    const place = set.of?.rule.field ?? "its selector";
    const wanted =
      peerText(set.peer) + (!set.of && set.namespace !== undefined ? ` in namespace ${set.namespace}` : "");
    const verb = set.of ? `has a rule for ${wanted}` : `selects ${wanted}`;
    const elsewhere = near ? [] : otherNamespacesWith(first, cluster);
    const sameAgain = others.map(
      (each) => `${each.set.of?.rule.field ?? "a further selector"} matches nothing either: ${peerText(each.set.peer)}`,
    );
    return {
      severity: "info",
      field: set.of?.rule.field ?? "spec",
      reported: [near?.written ?? wanted],
      computed: near ? [near.found] : [],
      message: `${policyName(policy)} ${verb}, but there is no such ${lacks}.`,
      remedy: near
        ? `In ${place}, change ${near.written} to ${near.found}, if that was meant.`
        : remedyFor(set, elsewhere),
      evidence: [
        lacks === "namespace" ? "no namespace matches" : ofWorkloads(set, cluster),
        ...(elsewhere.length > 0 ? [`pods with those labels are in ${listed(elsewhere)}`] : []),
        ...unique(sameAgain),
      ],
      rereads: [
        refTo(policy),
        lacks === "pod" ? { ...Pod.ref, namespace: set.namespace, labels: set.labels } : Namespace.ref,
      ],
      restsOn: { absenceOf: lacks === "pod" ? Pod : Namespace, what: `${wanted}, which ${policyName(policy)} names` },
    };
  },
});

function failureIn(kinds: readonly Resource[], namespace: string | undefined, cluster: Snapshot): Gap | undefined {
  const gaps = kinds.flatMap(
    (kind) => (namespace === undefined ? cluster.failureOf(kind) : cluster.gap(kind, namespace)) ?? [],
  );
  return gaps.find(isReadFailure);
}

/** Plain files without any pod of a namespace were most likely saved without that namespace. */
function isBeyondInput({ set, lacks }: Unmatched, cluster: Snapshot): boolean {
  if (lacks === "namespace" || !cluster.mayLackSome(Pod)) return false;
  return namespacesOf(set, cluster)?.some((name) => knownNamespaces(cluster).has(name)) === false;
}

function ofWorkloads({ namespace }: PodSet, cluster: Snapshot): string {
  const areUnread = WORKLOADS.every((kind) => cluster.gap(kind, namespace));
  return areUnread
    ? "the workloads were not read, so one may be scaled to zero"
    : "no workload's pod template matches either";
}

function remedyFor({ of }: PodSet, elsewhere: readonly string[]): string {
  if (!of) {
    const move = elsewhere.length > 0 ? ", move the policy to the namespace of its pods" : "";
    return `Correct its selector${move}, or delete the policy if those pods are gone for good.`;
  }
  return elsewhere.length > 0
    ? `In ${of.rule.field}, select the namespace of those pods too, if they were meant.`
    : `Correct that peer in ${of.rule.field}, unless its pods are still to come.`;
}

/** The namespaces that do have pods with the labels that the set asks for. */
function otherNamespacesWith({ set, lacks }: Unmatched, cluster: Snapshot): string[] {
  // A run that has read only some namespaces would name others than a run on all.
  if (lacks !== "pod" || !set.labels || !cluster.coversAllNamespaces(Pod)) return [];
  const anywhere = { ...set, namespace: undefined, peer: set.peer.filter(({ aspect }) => aspect !== "namespace") };
  return unique([...membersOf(anywhere, podGroups(cluster), cluster)].map(({ pod }) => pod.namespace));
}

interface NearLabel {
  readonly written: string;
  readonly found: string;
}

/** The labels that some objects have, as `key=value`. */
class Vocabulary {
  readonly #labels: ReadonlySet<string>;
  readonly #byValue: ReadonlyMap<string, readonly string[]>;
  readonly #spelling: SpellingIndex;

  constructor(labels: readonly string[]) {
    this.#labels = new Set(labels.toSorted());
    this.#byValue = indexBy(this.#labels, (label) => [partsOf(label).value]);
    this.#spelling = new SpellingIndex([...this.#labels]);
  }

  /** For the one label that nothing has: the same key with a value that is spelt alike, or the value under another key. */
  nearTo(wanted: readonly string[]): NearLabel | undefined {
    const [written, ...further] = wanted.filter((label) => !this.#labels.has(label));
    if (written === undefined || further.length > 0) return undefined;
    const { key, value } = partsOf(written);
    const ofKey = this.#spelling
      .alike(written)
      .find((label) => partsOf(label).key === key && isTypo(value, partsOf(label).value));
    // Many labels that have nothing to do with each other are "true".
    const isTelling = !/^(true|false|\d*)$/.test(value);
    const ofValue = this.#byValue
      .get(value)
      ?.find((label) => !wanted.includes(label) && (isTelling || isTypo(key, partsOf(label).key)));
    const found = ofKey ?? ofValue;
    return found === undefined ? undefined : { written, found };
  }
}

function partsOf(label: string): { key: string; value: string } {
  const [key = "", value = ""] = label.split("=");
  return { key, value };
}

/** Workloads are often numbered, and that is no slip. */
function isTypo(written: string, found: string): boolean {
  return written.replace(/\d/g, "") !== found.replace(/\d/g, "") && isSlip(written, found);
}

const ofNamespaces = oncePerSnapshot(
  (cluster) =>
    new Vocabulary(
      cluster.all(Namespace).flatMap(({ name, labels }) => labelTexts({ ...labels, [NAMESPACE_NAME_LABEL]: name })),
    ),
);
const membersByNamespace = oncePerSnapshot((cluster) =>
  indexBy([...podGroups(cluster), ...templates(cluster)], ({ pod }) => [pod.namespace]),
);
const vocabularies = oncePerSnapshot(() => new Map<string | undefined, Vocabulary>());

function nearLabel({ set, lacks }: Unmatched, cluster: Snapshot): NearLabel | undefined {
  if (lacks === "namespace") return nearNamespace(set, cluster);
  const namespaces = namespacesOf(set, cluster);
  const vocabulary = getOrMake(vocabularies(cluster), namespaces?.join(), () => {
    const byNamespace = membersByNamespace(cluster);
    const members = (namespaces ?? [...byNamespace.keys()]).flatMap((name) => byNamespace.get(name) ?? []);
    return new Vocabulary(members.flatMap(({ pod }) => labelTexts(pod.labels)));
  });
  return vocabulary.nearTo(labelTexts(set.labels));
}

/** Calico and Cilium have keys of their own for a namespace's name, and Cilium puts a prefix before its labels. */
function nearNamespace({ peer }: PodSet, cluster: Snapshot): NearLabel | undefined {
  const wanted = labelsRequiredBy(peer, "namespace").map(([key, value]) => {
    const isName = key === CALICO_LABELS.name || key === CILIUM_LABELS.namespace;
    return { key, plain: `${isName ? NAMESPACE_NAME_LABEL : key.replace(CILIUM_LABELS.ofNamespace, "")}=${value}` };
  });
  const near = ofNamespaces(cluster).nearTo(wanted.map(({ plain }) => plain));
  const own = wanted.find(({ plain }) => plain === near?.written);
  if (!near || !own) return undefined;
  const written = partsOf(near.written);
  const found = partsOf(near.found);
  const prefix = own.key.startsWith(CILIUM_LABELS.ofNamespace) ? CILIUM_LABELS.ofNamespace : "";
  const key = found.key === written.key ? own.key : prefix + found.key;
  return { written: `${own.key}=${written.value}`, found: `${key}=${found.value}` };
}
