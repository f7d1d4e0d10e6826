import type { PortSpec, ServiceSpec } from "../../../../resources/core/service-spec.ts";
import { quoted } from "../../../../util/words.ts";
import { isExternalName } from "../../service-families.ts";
import { isDNSLabel } from "./metadata.ts";
import { refuseIf, requireOneOf } from "../refusal.ts";
import { hasRepeats, isHeadless } from "../spec.ts";

function checkNumber(field: string, value: unknown): void {
  const isOutside = typeof value === "number" && (value < 1 || value > 65_535);
  refuseIf(isOutside, `${field} ${String(value)} lies outside 1 to 65535`, "Correct it.");
}

/** This runs on the manifest, before any placeholder stands for a node port. An ExternalName Service's are never read. */
export function checkStatedNodePorts(spec: ServiceSpec): void {
  if (isExternalName(spec)) return;
  for (const { nodePort } of spec.ports ?? []) checkNumber("nodePort", nodePort);
  checkNumber("healthCheckNodePort", spec.healthCheckNodePort);
}

function checkPort({ name, port, protocol, targetPort }: PortSpec): void {
  checkNumber("port", port);
  checkNumber("targetPort", targetPort);
  refuseIf(
    name !== undefined && !isDNSLabel(name),
    `${quoted(name ?? "")} is no name for a port`,
    "Use lowercase letters, digits and dashes.",
  );
  const isBadName =
    typeof targetPort === "string" && !(isDNSLabel(targetPort) && /^(?!.*--)(?=.*[a-z]).{1,15}$/.test(targetPort));
  refuseIf(
    isBadName,
    `targetPort ${quoted(String(targetPort))} is neither a number nor a port's name`,
    "Write a number without quotes, or a name of up to 15 lowercase letters, digits and dashes.",
  );
  requireOneOf("protocol", protocol, "TCP", "UDP", "SCTP");
}

export function checkPorts(spec: ServiceSpec): void {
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
