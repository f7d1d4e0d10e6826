// What a proxy does with a request: the rule that takes it, and what becomes of each of that rule's backends.
import type { Entry } from "../../facts/routes/entries.ts";
import { tablesOf } from "../../facts/routes/tables.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { type Choice, choose } from "../../replay/routes/match.ts";
import type { Handling, Request, Rule, Table } from "../../replay/routes/model.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { BackendRef } from "../../resources/routes/route.ts";
import { blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { atService } from "../service/for-client.ts";
import { whyNoBackend } from "../service/no-backend.ts";
import { resolveBackend, type Resolved } from "./backend.ts";

/** One backend of the rule that takes a request. */
export interface Share {
  readonly backend: BackendRef;
  readonly resolved?: Resolved;
  /** Set if the proxy has nowhere to send this share, or may not have. */
  readonly fault?: Fault | Unknown;
  /** What the proxy does then. */
  readonly answer?: Handling["withoutService"];
}

export interface Decision extends Choice {
  readonly table: Table;
  readonly shares: readonly Share[];
  /** The rules that would have taken the request, had the proxy not dropped them for their backends. */
  readonly dropped: readonly { readonly rule: Rule; readonly share: Share }[];
  /** What the proxy would do instead under other settings that it may have. */
  readonly otherwise?: Decision;
}

export function decide(entry: Entry, request: Request, cluster: Snapshot): Decision {
  const [first, ...others] = tablesOf(entry, request, cluster);
  const decision = decideBy(first ?? { rules: [], breaksTies: true, withoutMatch: 404 }, request, cluster);
  const otherwise = others
    .map((table) => decideBy(table, request, cluster))
    .find((other) => outcomeOf(other) !== outcomeOf(decision));
  return { ...decision, otherwise };
}

/** It is equal for decisions after which the same backends answer. */
function outcomeOf({ rule, shares }: Pick<Decision, "rule" | "shares">): string {
  return JSON.stringify(
    rule?.redirect ?? shares.filter(({ answer }) => answer === undefined).map(({ backend }) => backend),
  );
}

function decideBy(table: Table, request: Request, cluster: Snapshot): Decision {
  const dropped: Decision["dropped"][number][] = [];
  let { rules } = table;
  for (;;) {
    const choice = choose({ ...table, rules }, request);
    const { rule, rival } = choice;
    const shares = rule ? sharesOf(rule, cluster) : [];
    const ofRival = rival ? sharesOf(rival, cluster) : [];
    const share = shares.find(isDropped);
    if (rule && share) dropped.push({ rule, share });
    const gone = share ? rule : ofRival.some(isDropped) && rival;
    if (!gone) return { ...choice, table, shares, dropped };
    rules = rules.filter((each) => each !== gone);
  }
}

function isDropped({ answer }: Share): boolean {
  return answer === "dropped";
}

function sharesOf(rule: Rule, cluster: Snapshot): Share[] {
  const { backends, primary, redirect, handling } = rule;
  if (redirect) return [];
  const ofPrimary = primary && shareOf(rule, primary, cluster);
  if (ofPrimary?.answer !== undefined) return [ofPrimary];
  const all = backends.filter(({ weight }) => weight > 0).map((backend) => shareOf(rule, backend, cluster));
  const sound = all.filter(({ answer }) => answer === undefined);
  if (!handling.skipsBroken) return all;
  return sound.length > 0 ? sound : ofPrimary ? [ofPrimary] : all;
}

function shareOf({ route, handling }: Rule, backend: BackendRef, cluster: Snapshot): Share {
  const resolved = resolveBackend(route, backend, handling, cluster);
  if ("effect" in resolved)
    return { backend, fault: resolved, answer: resolved.effect === "blocks" ? handling.withoutService : undefined };
  const { service, ports } = resolved;
  if (isExternalName(service)) {
    if (handling.takesExternalName) return { backend, resolved };
    const lead = `${objectNames([route])} leads to ${qualifiedName(service)}, an ExternalName Service, which`;
    if (handling.takesExternalName === undefined)
      return { backend, resolved, fault: undecided("backends", `${lead} only some controllers take`) };
    const remedy = "Give the route a Service with endpoints, or have the controller allow ExternalName Services.";
    return {
      backend,
      fault: blocks("backends", { because: `${lead} the proxy does not take`, remedy }),
      answer: handling.withoutService,
    };
  }
  const forwardings = forwardingsOf(service, cluster);
  const own = "code" in forwardings ? [] : forwardings.filter(({ port }) => port && ports.includes(port));
  const [first] = own;
  if (!first || own.some(({ targets }) => targets.length > 0)) return { backend, resolved };
  const fault = atService(service, whyNoBackend(first, service, cluster), cluster);
  const isSure = fault.effect === "blocks" || fault.effect === "idles";
  return { backend, resolved, fault, answer: isSure ? handling.withoutEndpoints : undefined };
}
