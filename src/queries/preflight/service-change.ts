import { parseIP } from "../../address/ip.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { applyManifest } from "../../replay/apiserver/service-write/apply.ts";
import { heldIPs, heldNodePorts } from "../../replay/apiserver/service-write/claims.ts";
import { isHeadlessWithoutSelector } from "../../replay/apiserver/service-write/families.ts";
import { applied } from "../../replay/apiserver/service-write/merge.ts";
import { Panic, RECREATE, Refusal } from "../../replay/apiserver/service-write/refusal.ts";
import type { Server } from "../../replay/apiserver/service-write/server.ts";
import { isHeadless, isSame } from "../../replay/apiserver/service-write/spec.ts";
import type { ServiceManifest } from "../../resources/core/service-manifest.ts";
import { NEW_NODE_PORT, type ServiceSpec } from "../../resources/core/service-spec.ts";
import type { StoredService } from "../../resources/core/stored-service.ts";
import type { Movements, Outcome, ServiceChange } from "./types.ts";

export interface Prediction extends Pick<ServiceChange, "reason" | "wayRound" | "after"> {
  readonly outcome: Outcome;
  readonly warnings?: readonly string[];
}

/** What `kubectl apply` of one manifest would come to on this apiserver. */
export function predict(manifest: ServiceManifest, live: StoredService | undefined, server: Server): Prediction {
  if (manifest.hiddenByLine !== undefined)
    return {
      outcome: "no-effect",
      reason: `no --- follows the Service at ${manifest.place}, so kubectl reads only the object at line ${manifest.hiddenByLine}`,
      wayRound: "Put a line with --- between each object and the next.",
    };
  try {
    const accepted = applyManifest(manifest, live, server);
    if (!live) return { outcome: "created", ...accepted };
    const ignored = ignoredRemoval(manifest.spec, live, accepted.after, server);
    if (ignored) return { outcome: "no-effect", ...accepted, ...ignored };
    return { outcome: changedFields(live.spec, accepted.after).length > 0 ? "changed" : "unchanged", ...accepted };
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { outcome: error instanceof Panic ? "panic" : "refused", reason: error.message, wayRound: error.wayRound };
  }
}

/** Finds a field that the manifest leaves out to no effect, because the apiserver keeps its old value. */
function ignoredRemoval(
  manifest: ServiceSpec,
  { spec: before, lastApplied }: StoredService,
  after: ServiceSpec,
  server: Server,
): Pick<Prediction, "reason" | "wayRound"> | undefined {
  if (isExternalName(after) || isExternalName(before)) return undefined;
  if (isHeadless(after) && manifest.clusterIP === undefined && manifest.clusterIPs === undefined) {
    return {
      reason:
        "the manifest has no clusterIP: None, but the apiserver keeps the old value, so the Service stays headless",
      wayRound: `To give it a ClusterIP, ${RECREATE}.`,
    };
  }
  const wasDropped = (field: keyof ServiceSpec): boolean =>
    lastApplied?.[field] !== undefined && manifest[field] === undefined;
  if (wasDropped("ipFamilyPolicy") && after.ipFamilyPolicy === before.ipFamilyPolicy) {
    const byDefault = isHeadlessWithoutSelector(after) ? "RequireDualStack" : "SingleStack";
    if (after.ipFamilyPolicy !== byDefault) {
      const reason = `the manifest drops ipFamilyPolicy, but the Service keeps ${after.ipFamilyPolicy ?? ""}`;
      return { reason, wayRound: `Set ipFamilyPolicy: ${byDefault} in the manifest.` };
    }
  }
  const [primary] = after.ipFamilies ?? [];
  if (!wasDropped("ipFamilies") || manifest.clusterIP !== undefined || primary === server.families[0]) return undefined;
  return {
    reason: `the manifest drops ipFamilies, but the Service keeps ${primary ?? ""} as its primary family`,
    wayRound: `To change that, ${RECREATE}.`,
  };
}

export function changedFields(before: ServiceSpec, after: ServiceSpec): (keyof ServiceSpec)[] {
  return (Object.keys({ ...before, ...after }) as (keyof ServiceSpec)[]).filter(
    (field) => !isSame(comparable(before[field]), comparable(after[field])),
  );
}

/** Drops unset fields and sorts the rest, so that neither counts as a change. */
function comparable(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(comparable);
  if (!value || typeof value !== "object") return value;
  return Object.entries(value)
    .filter(([, entry]) => entry !== undefined)
    .sort();
}

function movements(before: readonly string[], after: readonly string[]): Movements {
  return {
    kept: after.filter((value) => before.includes(value)),
    allocated: after.filter((value) => !before.includes(value)),
    released: before.filter((value) => !after.includes(value)),
  };
}

/** Each node port once, although TCP and UDP may share it, and "new" for each that is yet to be allocated. */
export function nodePortTexts(spec: ServiceSpec | undefined): string[] {
  const ports = heldNodePorts(spec);
  return ports.flatMap((port, index) => {
    if (port === NEW_NODE_PORT) return "new";
    return ports.indexOf(port) === index ? String(port) : [];
  });
}

/** What is kept, allocated and released, and the fields that go although the manifest does not remove them. */
export function consequences(
  manifest: ServiceSpec,
  live: StoredService | undefined,
  after: ServiceSpec,
): Pick<ServiceChange, "clusterIPs" | "nodePorts" | "wiped"> {
  const sent = applied(manifest, live);
  const hasNodePort = ({ ports }: ServiceSpec): boolean =>
    ports?.some(({ nodePort }) => nodePort !== undefined) ?? false;
  const gone = changedFields(live?.spec ?? {}, after).filter(
    (field) => after[field] === undefined && sent[field] !== undefined,
  );
  return {
    clusterIPs: movements(heldIPs(live?.spec), heldIPs(after)),
    nodePorts: movements(nodePortTexts(live?.spec), nodePortTexts(after)),
    wiped: [...gone, ...(hasNodePort(sent) && !hasNodePort(after) ? ["ports[].nodePort"] : [])],
  };
}

/** The IPs and node ports that the manifest names, and that the Service does not have yet. */
export function newClaims(before: ServiceSpec | undefined, after: ServiceSpec): { ips: string[]; nodePorts: number[] } {
  return {
    ips: heldIPs(after).filter((ip) => parseIP(ip) && !heldIPs(before).includes(ip)),
    nodePorts: heldNodePorts(after).filter((port) => port !== NEW_NODE_PORT && !heldNodePorts(before).includes(port)),
  };
}
