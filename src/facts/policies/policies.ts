// The policies of a cluster in the one model, and which of them select a pod.
import type { Snapshot } from "../../model/snapshot.ts";
import { matchesPeers } from "../../replay/policy/decide.ts";
import type { Policy } from "../../replay/policy/model.ts";
import { conjunctsOf, type Match } from "../../replay/policy/selector.ts";
import type { CalicoPolicy } from "../../resources/calico/policies.ts";
import type { CiliumPolicy } from "../../resources/cilium/policies.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { labelTexts } from "../../resources/metadata.ts";
import type { AdminPolicy } from "../../resources/policies/admin.ts";
import type { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { flatMap, getOrMake, indexBy } from "../../util/collections.ts";
import { oncePerObject, oncePerSnapshot } from "../fact.ts";
import { fromAdminPolicy } from "./admin.ts";
import { fromCalicoPolicy } from "./calico.ts";
import { fromCiliumPolicy } from "./cilium.ts";
import type { Dialect } from "./enforcer.ts";
import { fromNetworkPolicy } from "./kubernetes.ts";
import { familyOf, policyObjects } from "./objects.ts";
import { partyOf } from "./parties.ts";

/** An object in the one model. Only one of Cilium's can give more than one policy. */
export const translated = oncePerObject((object: SlimObject, cluster): readonly Policy[] => {
  switch (familyOf(object)) {
    case "NetworkPolicy":
      return [fromNetworkPolicy(object as NetworkPolicy)];
    case "Calico":
      return [fromCalicoPolicy(object as CalicoPolicy, cluster)];
    case "Cilium":
      return fromCiliumPolicy(object as CiliumPolicy, cluster);
    default:
      return [fromAdminPolicy(object as AdminPolicy, cluster)];
  }
});

const CLUSTER_WIDE = "";

const objectsByNamespace = oncePerSnapshot((cluster) =>
  indexBy(policyObjects(cluster), ({ namespace = CLUSTER_WIDE }) => [namespace]),
);

/** Those of one namespace or, without one, those that have none. */
export function policiesIn(namespace: string | undefined, cluster: Snapshot): Policy[] {
  const objects = objectsByNamespace(cluster).get(namespace ?? CLUSTER_WIDE) ?? [];
  return flatMap(objects, (object) => translated(object, cluster));
}

export function hasPoliciesNear(namespace: string, cluster: Snapshot): boolean {
  return objectsByNamespace(cluster).has(namespace) || objectsByNamespace(cluster).has(CLUSTER_WIDE);
}

/** Pods that no policy's selector can tell apart. */
export interface Likeness {
  readonly id: number;
  /** Any one of them. */
  readonly pod: Pod;
}

const likenesses = oncePerSnapshot(() => new Map<string, Likeness>());

export const likenessOf = oncePerObject((pod: Pod, cluster): Likeness => {
  const known = likenesses(cluster);
  const key = JSON.stringify([pod.namespace, pod.serviceAccount, pod.hostNetwork, pod.labels]);
  return getOrMake(known, key, () => ({ id: known.size, pod }));
});

const ANY_LABELS = "";
/** No pod has these labels itself. An engine adds them. */
export const ADDED_LABEL = /^(io\.kubernetes\.|io\.cilium\.|projectcalico\.org\/|pcns\.|pcsa\.)/;

const subjectIndexes = oncePerSnapshot(() => new Map<string | undefined, Map<string, Policy[]>>());

/** Most policies ask for one label of a pod, or for one of a few values of it, so a pod has to be tried against only a few. */
function indexIn(namespace: string | undefined, cluster: Snapshot): Map<string, Policy[]> {
  return getOrMake(subjectIndexes(cluster), namespace, () =>
    indexBy(policiesIn(namespace, cluster), ({ subject }) => {
      const selector = subject.find(({ aspect }) => aspect === "labels")?.selector;
      const terms = selector ? conjunctsOf(selector).filter((part) => part.type === "in") : [];
      const required = terms.find(({ key }) => !ADDED_LABEL.test(key));
      return required?.values.map((value) => `${required.key}=${value}`) ?? [ANY_LABELS];
    }),
  );
}

export interface Selecting {
  readonly policy: Policy;
  readonly match: Exclude<Match, false>;
}

/** The policies that select a pod, or may, whether or not anything enforces them. None selects one with hostNetwork. */
export function policiesSelecting(pod: Pod, dialect: Dialect, cluster: Snapshot): Selecting[] {
  if (pod.hostNetwork) return [];
  const keys = [ANY_LABELS, ...labelTexts(pod.labels)];
  const candidates = flatMap([pod.namespace, undefined], (namespace) => {
    const index = indexIn(namespace, cluster);
    return flatMap(keys, (key) => index.get(key) ?? []);
  });
  return flatMap(candidates, (policy) => {
    const match = selects(policy, pod, dialect, cluster);
    return match === false ? [] : [{ policy, match }];
  });
}

/** Calico's and Cilium's own kinds have only one meaning, whichever engine runs. */
export function dialectFor({ object }: Policy, dialect: Dialect): Dialect {
  const family = familyOf(object);
  if (family === "Calico") return "calico";
  return family === "Cilium" ? "cilium" : dialect;
}

export function selects(policy: Policy, pod: Pod, dialect: Dialect, cluster: Snapshot): Match {
  if (pod.hostNetwork || pod.namespace !== (policy.object.namespace ?? pod.namespace)) return false;
  const subject = partyOf({ pod }, dialectFor(policy, dialect), cluster);
  return matchesPeers([policy.subject], subject, { direction: "ingress", subject, peer: subject });
}
