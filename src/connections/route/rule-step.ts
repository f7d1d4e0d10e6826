// What the hop `route` shows of the rule that takes a request, and what leaves that in doubt.
import { currently, isGatewayRoute } from "../../facts/routes/attachment.ts";
import { claimsOn } from "../../facts/routes/controllers.ts";
import { type Entry } from "../../facts/routes/entries.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import type { Request, Rule } from "../../replay/routes/model.ts";
import { isOfResource } from "../../resources/resource.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import type { StatusCondition } from "../../resources/routes/route.ts";
import { quotedMessage } from "../../util/words.ts";
import { undecided, type Unknown } from "../fault.ts";
import { type Step } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { resolveBackend } from "./backend.ts";
import { type Decision } from "./decide.ts";
import { straysFor } from "./no-match.ts";
import { backendsText, conditionsAt, conditionsText, conditionText, ruleText } from "./wording.ts";

export function doubtAbout({ rule, isUnsure, rival, otherwise }: Decision, { name }: Entry): Unknown | undefined {
  const because = [
    rule &&
      isUnsure &&
      (rule.doubt ??
        `the rule of ${ruleText(rule)} may match, which depends on the controller or on a pattern that is not replayed`),
    rule && rival && `the rules of ${ruleText(rule)} and ${ruleText(rival)} both match, and either may win`,
    rule?.unreplayed,
    otherwise &&
      `the settings of ${name} are not known, and with some ${otherwise.rule ? `the rule of ${ruleText(otherwise.rule)}` : "no rule"} takes the request`,
  ].find((each) => typeof each === "string");
  return because === undefined ? undefined : undecided("addresses", because);
}

export function ruleStep(
  atEntry: Step,
  rule: Rule,
  { shares, dropped }: Decision,
  entry: Entry,
  request: Request,
  cluster: Snapshot,
): Step {
  const { route, redirect, notes = [] } = rule;
  const conditions = conditionsAt(route, entry, cluster);
  const target = redirect
    ? `redirect ${redirect.status}`
    : backendsText(
        shares.map(({ backend }) => backend),
        route,
      );
  const passedOver = [
    ...dropped.map(({ rule, share }) => `left out: ${ruleText(rule)}, as ${share.fault?.because ?? ""}`),
    ...straysFor(request, entry, cluster).flatMap(({ route, fault }) =>
      route.hosts.includes(request.host) ? `left out: ${fault.because}` : [],
    ),
  ];
  const ofStatus = conditions.length > 0 ? [`status: ${conditionsText(conditions)}`] : [];
  const ofDefaults =
    entry.product === "traefik" && !entry.flags ? ["its pods were not found, so its defaults are assumed"] : [];
  return {
    values: [
      ...(atEntry.values ?? []),
      `${ruleText(rule)} -> ${target}`,
      ...ofStatus,
      ...notes,
      ...ofDefaults,
      ...passedOver,
    ],
    objects: [route, ...(atEntry.objects ?? [])],
    faults: [
      ...(atEntry.faults ?? []),
      unsureClaim(rule, entry, cluster),
      unexplainedStatus(rule, conditions, cluster),
    ],
  };
}

function unsureClaim({ route }: Rule, entry: Entry, cluster: Snapshot): Unknown | undefined {
  if (!isOfResource(route, Ingress) || claimsOn(route, cluster).some(({ isSure }) => isSure)) return undefined;
  const because = `neither a class nor a status shows that ${entry.name} takes ${objectNames([route])}`;
  return { ...undecided("addresses", because), remedy: "Set its spec.ingressClassName." };
}

/** The controller knows of more than the replay does. Its complaint is settled only if the replay finds a cause. */
function unexplainedStatus(
  { route, handling }: Rule,
  conditions: readonly StatusCondition[],
  cluster: Snapshot,
): Unknown | undefined {
  const complaint = currently(conditions, "ResolvedRefs", "False") ?? currently(conditions, "PartiallyInvalid", "True");
  if (!complaint || !isGatewayRoute(route)) return undefined;
  const backends = route.rules
    .flatMap((rule) => rule.backends)
    .map((backend) => resolveBackend(route, backend, handling, cluster));
  const isExplained =
    complaint.type === "ResolvedRefs" && backends.some((each) => "effect" in each || isExternalName(each.service));
  if (isExplained) return undefined;
  const message = complaint.message ? `: ${quotedMessage(complaint.message)}` : "";
  return undecided("backends", `the status of ${objectNames([route])} says ${conditionText(complaint)}${message}`);
}
