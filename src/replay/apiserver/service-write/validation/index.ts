import { SERVICE_TYPES, type ServiceSpec } from "../../../../resources/core/service-spec.ts";
import { quoted } from "../../../../util/words.ts";
import { isLabelKey } from "../../label-selector.ts";
import { isExternalName } from "../../service-families.ts";
import { checkLabels } from "./metadata.ts";
import { checkPorts } from "./ports.ts";
import { RECREATE, Refusal, refuseIf, requireOneOf } from "../refusal.ts";
import { type Server, validatesFirst } from "../server.ts";
import {
  familyOf,
  hasNodePortType,
  hasRepeats,
  isExternallyReached,
  isHeadless,
  isSame,
  needsHealthCheck,
} from "../spec.ts";

/** Whether the ClusterIPs and families fit together. */
export function checkAddressFields({ clusterIP, clusterIPs = [], ipFamilies = [], ipFamilyPolicy }: ServiceSpec): void {
  refuseIf(clusterIP !== clusterIPs[0], "clusterIP has to be the first of clusterIPs", "Set both to the same address.");
  requireOneOf("ipFamilyPolicy", ipFamilyPolicy, "SingleStack", "PreferDualStack", "RequireDualStack");
  for (const family of ipFamilies) requireOneOf("IP family", family, "IPv4", "IPv6");
  refuseIf(hasRepeats(ipFamilies), "ipFamilies names a family twice", "Name each once.");
  if (isSame(clusterIPs, ["None"])) return;
  for (const [index, ip] of clusterIPs.entries()) {
    const family = familyOf(ip);
    const wanted = ipFamilies[index] ?? family;
    refuseIf(!family, `${quoted(ip)} is no IP address`, "Correct it, or leave it out to get a free one.");
    refuseIf(
      family !== wanted,
      `ClusterIP ${ip} is not of the family ${wanted ?? ""} that ipFamilies has in its place`,
      `List the families in the order of the ClusterIPs. To change the primary family, ${RECREATE}.`,
    );
  }
  refuseIf(
    hasRepeats(clusterIPs.map(familyOf)),
    "two ClusterIPs are of one family",
    "Give at most one of each family.",
  );
}

function checkExternalName(name: string | undefined): void {
  if (name === undefined) throw new Refusal("an ExternalName Service needs an externalName", "Add it.");
  const domain = name.replace(/\.$/, "");
  const isDomain =
    domain.length <= 253 && domain.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part));
  refuseIf(!isDomain, `externalName ${quoted(name)} is no DNS name`, "Give a lowercase name without a scheme or port.");
}

export function checkSpec(spec: ServiceSpec, server: Server): void {
  const { type = "" } = spec;
  const onlyFor = (field: keyof ServiceSpec, isAllowed: boolean, who: string): void =>
    refuseIf(
      spec[field] !== undefined && !isAllowed,
      `${field} is only for ${who}`,
      `Remove it from the manifest or, if it is not there, set ${field}: null.`,
    );
  requireOneOf("type of Service", type, ...SERVICE_TYPES);
  refuseIf(
    isHeadless(spec) && hasNodePortType(spec),
    `a ${type} Service cannot be headless`,
    `Leave clusterIP out. If the Service is headless now, ${RECREATE}.`,
  );
  checkPorts(spec);
  const mixesProtocols = type === "LoadBalancer" && new Set(spec.ports?.map(({ protocol }) => protocol)).size > 1;
  refuseIf(
    mixesProtocols && server.release.minor < 24,
    "before 1.24 a LoadBalancer has only one protocol, by default",
    "Make a Service for each.",
  );
  if (isExternalName(spec)) checkExternalName(spec.externalName);
  checkLabels("the selector's", spec.selector ?? {});
  refuseIf(
    spec.loadBalancerClass !== undefined && !isLabelKey(spec.loadBalancerClass),
    `${quoted(spec.loadBalancerClass ?? "")} is no loadBalancerClass`,
    "Leave it out, or give a name such as example.com/internal.",
  );
  for (const field of ["clusterIPs", "ipFamilies", "ipFamilyPolicy"] as const)
    onlyFor(field, !isExternalName(spec), "a Service that is not ExternalName");
  if (!isExternalName(spec)) checkAddressFields(spec);
  for (const field of ["allocateLoadBalancerNodePorts", "loadBalancerClass", "loadBalancerSourceRanges"] as const)
    onlyFor(field, type === "LoadBalancer", "a LoadBalancer");
  requireOneOf("externalTrafficPolicy", spec.externalTrafficPolicy, "Cluster", "Local");
  onlyFor("externalTrafficPolicy", isExternallyReached(spec, server), "a Service that is reached from outside");
  onlyFor("healthCheckNodePort", needsHealthCheck(spec), "a LoadBalancer with externalTrafficPolicy: Local");
}

/** What may not change once it is set. */
export function checkChange(spec: ServiceSpec, old: ServiceSpec, server: Server): void {
  const requireUnchanged = (field: keyof ServiceSpec, applies: (each: ServiceSpec) => boolean): void =>
    refuseIf(
      applies(old) && applies(spec) && spec[field] !== old[field],
      old[field] === undefined ? `${field} may not be added later` : `${field} may not change once set`,
      `${old[field] === undefined ? "Leave it out" : `Keep it as ${JSON.stringify(old[field])}`}, or ${RECREATE}.`,
    );
  requireUnchanged("loadBalancerClass", ({ type }) => type === "LoadBalancer");
  requireUnchanged("healthCheckNodePort", needsHealthCheck);
  if (isExternalName(old) || isExternalName(spec) || (isHeadless(old) && isHeadless(spec))) return;

  const before = old.clusterIPs ?? [];
  const after = spec.clusterIPs ?? [];
  const keepOrRecreate = `Keep clusterIP: ${before[0] ?? ""} in the manifest, or ${RECREATE}.`;
  refuseIf(
    before.length > 0 && after.length === 0,
    `the manifest clears clusterIP, which ${validatesFirst(server) ? "this release" : "the apiserver"} does not allow`,
    keepOrRecreate,
  );
  refuseIf(
    isHeadless(old) !== isHeadless(spec),
    isHeadless(old) ? "a headless Service cannot get a ClusterIP" : "a Service with a ClusterIP cannot become headless",
    keepOrRecreate,
  );
  for (const field of ["clusterIPs", "ipFamilies"] as const) {
    const was = old[field] ?? [];
    const is = spec[field] ?? [];
    // Families that were cleared are filled in again.
    if (is.length === 0) continue;
    const changed = was.findIndex((value, index) => value !== (is[index] ?? value));
    refuseIf(
      changed >= 0,
      `${field}[${changed}] is ${was[changed] ?? ""} and may not change once set`,
      `Keep ${field}: [${was.join(", ")}] in the manifest, or ${RECREATE}.`,
    );
    refuseIf(
      is.length < was.length && spec.ipFamilyPolicy !== "SingleStack",
      "only a SingleStack Service can give up its second family",
      "Set ipFamilyPolicy: SingleStack.",
    );
  }
}
