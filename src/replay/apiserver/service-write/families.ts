import { type Family, otherFamily } from "../../../address/ip.ts";
import type { ServiceSpec } from "../../../resources/core/service-spec.ts";
import { isExternalName } from "../service-families.ts";
import { trimmedToSingleStack } from "./carry-over.ts";
import { Refusal } from "./refusal.ts";
import { type Server, validatesFirst } from "./server.ts";
import { familyOf, isHeadless, isSame } from "./spec.ts";
import { checkAddressFields } from "./validation/index.ts";

/** Someone else writes such a Service's endpoints, so it may have families that the cluster has no range for. */
export function isHeadlessWithoutSelector(spec: ServiceSpec): boolean {
  return isHeadless(spec) && spec.selector === undefined;
}

/** Fills in `ipFamilyPolicy` and `ipFamilies`, or refuses what the cluster cannot give. */
export function withFamilies(given: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  if (isExternalName(given) || (old && staysAsPreferred(given, old, server))) return given;
  checkAddressFields(given);
  const policy = given.ipFamilyPolicy ?? defaultPolicy(given, old, server);
  const spec = trimmedToSingleStack(
    { ...given, ipFamilyPolicy: policy },
    validatesFirst(server) ? undefined : old,
    server,
  );
  const { clusterIPs = [], ipFamilies = [] } = spec;
  if (policy === "SingleStack" && Math.max(clusterIPs.length, ipFamilies.length) > 1)
    throw new Refusal(
      "SingleStack allows only one family and one ClusterIP",
      "Set ipFamilyPolicy to PreferDualStack or RequireDualStack, or list one.",
    );
  const isShortened = (field: "clusterIPs" | "ipFamilies"): boolean =>
    spec[field] !== undefined && spec[field].length < (old?.[field]?.length ?? 0);
  if (policy !== "SingleStack" && !validatesFirst(server) && (isShortened("clusterIPs") || isShortened("ipFamilies")))
    throw new Refusal("only a SingleStack Service can give up its second family", "Set ipFamilyPolicy: SingleStack.");

  const asked = [...ipFamilies, ...clusterIPs.slice(ipFamilies.length).flatMap((ip) => familyOf(ip) ?? [])] as Family[];
  const [first = server.families[0]] = asked;
  if (!isHeadlessWithoutSelector(spec))
    requireConfigured(policy === "RequireDualStack" ? ["IPv4", "IPv6"] : asked, policy, server);
  const getsBoth = policy !== "SingleStack" && (isHeadlessWithoutSelector(spec) || server.families.length > 1);
  return { ...spec, ipFamilies: getsBoth ? [first, otherFamily(first)] : [first] };
}

/** An unchanged PreferDualStack Service keeps its families, even if the cluster has gained a second one since. */
function staysAsPreferred(spec: ServiceSpec, old: ServiceSpec, { release }: Server): boolean {
  const fields = ["type", "ipFamilyPolicy", "clusterIPs", "ipFamilies"] as const;
  return (
    release.minor >= 22 &&
    spec.ipFamilyPolicy === "PreferDualStack" &&
    fields.every((field) => isSame(spec[field], old[field]))
  );
}

function defaultPolicy(spec: ServiceSpec, old: ServiceSpec | undefined, server: Server): string {
  if (!validatesFirst(server) && old?.ipFamilyPolicy) return old.ipFamilyPolicy;
  const listsTwo = Math.max(spec.clusterIPs?.length ?? 0, spec.ipFamilies?.length ?? 0) > 1;
  return isHeadlessWithoutSelector(spec) || (validatesFirst(server) && listsTwo) ? "RequireDualStack" : "SingleStack";
}

function requireConfigured(families: readonly Family[], policy: string, server: Server): void {
  const lacking = families.find((family) => !server.families.includes(family));
  if (!lacking) return;
  const need = policy === "RequireDualStack" ? "its policy is RequireDualStack" : `it asks for ${lacking}`;
  throw new Refusal(
    `${need}, but the cluster has no ${lacking} Service range`,
    `Set ipFamilyPolicy to SingleStack or PreferDualStack with ipFamilies: [${server.families[0]}], or give the apiserver an ${lacking} range first.`,
  );
}
