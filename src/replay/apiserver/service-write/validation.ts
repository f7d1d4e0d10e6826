import { parseCIDR } from "../../../address/cidr.ts";
import { parseIP } from "../../../address/ip.ts";
import { NEW_NODE_PORT, type PortSpec, type ServiceSpec } from "../../../resources/core/service-spec.ts";
import { quoted } from "../../../util/words.ts";
import { isLabelKey, isLabelValue } from "../label-selector.ts";
import { isExternalName } from "../service-families.ts";
import { RECREATE, Refusal } from "./refusal.ts";
import { type Server, validatesFirst } from "./server.ts";
import { familyOf, hasNodePortType, isExternallyReached, isHeadless, isSame, needsHealthCheck } from "./spec.ts";

function refuseIf(isWrong: unknown, reason: string, wayRound: string): void {
  if (isWrong) throw new Refusal(reason, wayRound);
}

function requireOneOf(field: string, value: string | undefined, ...choices: string[]): void {
  refuseIf(
    value !== undefined && !choices.includes(value),
    `${quoted(value ?? "")} is no ${field}`,
    `Use one of ${choices.join(", ")}.`,
  );
}

function hasRepeats(values: readonly unknown[]): boolean {
  return new Set(values).size < values.length;
}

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

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;

function checkPort({ name, port, protocol, targetPort, nodePort }: PortSpec): void {
  const numbers = [port, targetPort, nodePort === NEW_NODE_PORT ? undefined : nodePort].filter(
    (each) => typeof each === "number",
  );
  const outside = numbers.find((number) => number < 1 || number > 65_535);
  refuseIf(outside !== undefined, `port ${outside ?? ""} lies outside 1 to 65535`, "Correct it.");
  refuseIf(
    name !== undefined && !DNS_LABEL.test(name),
    `${quoted(name ?? "")} is no name for a port`,
    "Use lowercase letters, digits and dashes.",
  );
  const isBadName =
    typeof targetPort === "string" && !(DNS_LABEL.test(targetPort) && /^(?!.*--)(?=.*[a-z]).{1,15}$/.test(targetPort));
  refuseIf(
    isBadName,
    `targetPort ${quoted(String(targetPort))} is neither a number nor a port's name`,
    "Write a number without quotes, or a name of up to 15 lowercase letters, digits and dashes.",
  );
  requireOneOf("protocol", protocol, "TCP", "UDP", "SCTP");
}

export function checkName(name: string): void {
  refuseIf(
    !DNS_LABEL.test(name),
    `${quoted(name)} is no name for a Service`,
    "Use up to 63 lowercase letters, digits and dashes.",
  );
}

function checkPorts(spec: ServiceSpec): void {
  const { ports = [], type } = spec;
  refuseIf(
    ports.length === 0 && !isHeadless(spec) && !isExternalName(spec),
    "only a headless or ExternalName Service may have no ports",
    "Add a port.",
  );
  refuseIf(
    ports.length > 1 && ports.some(({ name }) => !name),
    "of several ports, each needs a name",
    "Name them. A port that apply did not add stays in the list.",
  );
  refuseIf(
    hasRepeats(ports.map(({ name }) => name)),
    `ports ${ports
      .filter(({ name }) => ports.filter((other) => other.name === name).length > 1)
      .map(({ port }) => port)
      .join(" and ")} have one name`,
    "Rename one. If the manifest has only one of them, remove the other with kubectl edit: apply keeps a port that it did not add.",
  );
  refuseIf(
    hasRepeats(ports.map(({ port, protocol }) => [port, protocol].join())),
    "a port is listed twice",
    "Remove one.",
  );
  for (const port of ports) checkPort(port);
  const nodePorts = ports
    .filter(({ nodePort = 0 }) => nodePort > 0)
    .map(({ nodePort, protocol }) => [nodePort, protocol].join());
  refuseIf(hasRepeats(nodePorts), "two ports have one node port", "Give each its own.");
  refuseIf(
    type === "ClusterIP" && nodePorts.length > 0,
    "a ClusterIP Service cannot have a node port",
    "Remove nodePort, or set type: NodePort.",
  );
}

function checkValues({ externalIPs, loadBalancerSourceRanges, loadBalancerClass, selector }: ServiceSpec): void {
  for (const ip of externalIPs ?? [])
    refuseIf(!parseIP(ip), `the external IP ${quoted(ip)} is no IP address`, "Correct it.");
  for (const range of loadBalancerSourceRanges ?? [])
    refuseIf(
      !parseCIDR(range.trim()),
      `the source range ${quoted(range)} is no CIDR`,
      "Write a single address with /32 or /128.",
    );
  refuseIf(
    loadBalancerClass !== undefined && !isLabelKey(loadBalancerClass),
    `${quoted(loadBalancerClass ?? "")} is no loadBalancerClass`,
    "Leave it out, or give a name such as example.com/internal.",
  );
  for (const [key, value = ""] of Object.entries(selector ?? {})) {
    refuseIf(
      !isLabelKey(key) || !isLabelValue(value),
      `the selector's ${quoted(`${key}=${value}`)} is no label`,
      "Use up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end.",
    );
  }
}

export function checkSpec(spec: ServiceSpec, server: Server): void {
  const { type = "" } = spec;
  const onlyFor = (field: keyof ServiceSpec, isAllowed: boolean, who: string): void =>
    refuseIf(
      spec[field] !== undefined && !isAllowed,
      `${field} is only for ${who}`,
      `Remove it from the manifest or, if it is not there, set ${field}: null.`,
    );
  requireOneOf("type of Service", type, "ClusterIP", "NodePort", "LoadBalancer", "ExternalName");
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
  refuseIf(isExternalName(spec) && !spec.externalName, "an ExternalName Service needs an externalName", "Add it.");
  const isDomain = /^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.|$))+$/.test(spec.externalName ?? "");
  refuseIf(
    isExternalName(spec) && !isDomain,
    `externalName ${quoted(spec.externalName ?? "")} is no DNS name`,
    "Give a lowercase name without a scheme or port.",
  );
  checkValues(spec);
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
