import { type IP, texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { parentService } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import { Service } from "../../resources/core/service.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";

const holders = oncePerSnapshot((cluster) =>
  // Nothing is routed to the ClusterIP that an ExternalName Service has kept.
  indexBy(cluster.all(Service), (service) => (isExternalName(service) ? [] : texts(clusterIPs(service)))),
);

export function servicesHolding(ip: IP, cluster: Snapshot): readonly Service[] {
  return holders(cluster).get(ip.text) ?? [];
}

const records = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(IPAddress), ({ address }) => (address.ip ? [address.ip.text] : [])),
);

export function allocationRecord(ip: IP, cluster: Snapshot): IPAddress | undefined {
  return records(cluster).get(ip.text)?.[0];
}

/** False where ClusterIPs still come from the bitmap allocator, which no API shows. */
export const recordsAllocations = oncePerSnapshot((cluster) =>
  cluster.all(IPAddress).some((record) => record.isFromServiceAllocator || parentService(record)),
);

const nodePortHolders = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Service), (service) => (isExternalName(service) ? [] : service.nodePorts.map(String))),
);

export function servicesWithNodePort(port: number, cluster: Snapshot): readonly Service[] {
  return nodePortHolders(cluster).get(String(port)) ?? [];
}
