import { whyPoliciesMayBeUnread } from "../connections/network-policy/unseen.ts";
import { guardOf, type Ruling } from "../facts/policies/guard.ts";
import type { Snapshot } from "../model/snapshot.ts";
import { type Gap, isReadFailure } from "../model/source.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { unknownFact } from "./rule.ts";

/** Why a connection that none of these rulings allows may get through all the same. */
export function whyDenialIsUnsure(rulings: readonly Ruling[], cluster: Snapshot): Gap | undefined {
  for (const { traffic, outcome, doubt } of rulings) {
    const { pod } = traffic.subject;
    if (!pod) continue;
    const { enforcer } = guardOf(pod, traffic.direction, cluster);
    if (outcome === "unknown") {
      const gap = unknownFact(doubt?.because ?? "the engines differ");
      return enforcer.name === undefined ? { ...gap, nextStep: "Pass --enforcer" } : gap;
    }
    const unread = whyPoliciesMayBeUnread(pod, enforcer, cluster);
    if (!unread) continue;
    const failures = AnyPolicy.standsFor?.map((kind) => cluster.failureOf(kind)) ?? [];
    const failure = failures.find((gap) => gap && isReadFailure(gap));
    return failure ?? { code: "not-in-input", reason: unread.because };
  }
  return undefined;
}
