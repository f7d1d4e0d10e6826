import { type CIDR, overlaps } from "../../address/cidr.ts";
import { parseIP, texts } from "../../address/ip.ts";
import { closedServiceRanges, serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { allocatableCount, isAllocatable, parentService } from "../../replay/apiserver/service-allocation.ts";
import { heldIPs } from "../../replay/apiserver/service-write/claims.ts";
import { appliedAnnotations } from "../../replay/apiserver/service-write/merge.ts";
import { familyOf } from "../../replay/apiserver/service-write/spec.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import { Service } from "../../resources/core/service.ts";
import { type StoredService, validatedAnnotations } from "../../resources/core/stored-service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { uniqueBy } from "../../util/collections.ts";
import { nodePortTexts } from "./service-change.ts";
import type { PlacedManifest } from "./types.ts";

/** The Services that the apiserver would hold after the manifests so far, and who would hold each IP and node port. */
export class ServiceStore {
  readonly #services = new Map<string, StoredService | undefined>();
  readonly #holders = new Map<string, string>();
  /** How many ClusterIPs are left, for each family whose ranges are known. */
  readonly #room = new Map<string, bigint>();
  readonly #openRanges: readonly CIDR[];

  constructor(cluster: Snapshot, storedOf: (service: Service) => StoredService | undefined) {
    for (const record of cluster.all(IPAddress)) {
      const parent = parentService(record);
      const holder = parent ? `Service ${qualifiedName(parent)}` : "an IPAddress of another allocator";
      this.#holders.set((record.address.ip ?? record.address).text, holder);
    }
    for (const service of cluster.all(Service)) this.#put(qualifiedName(service), storedOf(service));

    this.#openRanges = openRanges(cluster);
    for (const range of this.#openRanges) {
      this.#room.set(range.family, (this.#room.get(range.family) ?? 0n) + allocatableCount(range));
    }
    this.#addRoom([...this.#holders.keys()].filter(parseIP), -1n);
  }

  /** The Service that this manifest would update, if there is one. */
  get(manifest: PlacedManifest): StoredService | undefined {
    return this.#services.get(qualifiedName(manifest));
  }

  holderOf(ipOrNodePort: string): string | undefined {
    return this.#holders.get(ipOrNodePort);
  }

  isFull(family: string): boolean {
    return (this.#room.get(family) ?? 1n) <= 0n;
  }

  /** Records that the manifest was applied, and that the apiserver stored `after`. */
  recordApply(manifest: PlacedManifest, after: ServiceSpec): void {
    const live = this.get(manifest);
    this.#addRoom(heldIPs(live?.spec), 1n);
    this.#addRoom(heldIPs(after), -1n);
    for (const claim of claimsOf(live?.spec)) this.#holders.delete(claim);
    this.#put(qualifiedName(manifest), {
      spec: after,
      annotations: appliedAnnotations(manifest, live),
      uid: live?.uid,
      lastApplied: manifest.spec,
      lastAppliedAnnotations: validatedAnnotations(manifest.stated.metadata.annotations),
    });
  }

  /** An IP that is yet to be allocated will come from an open range. */
  #addRoom(ips: readonly string[], change: bigint): void {
    for (const text of ips) {
      const ip = parseIP(text);
      const family = familyOf(text) ?? "";
      const room = this.#room.get(family);
      const isInRange = !ip || this.#openRanges.some((range) => isAllocatable(range, ip));
      if (room !== undefined && isInRange) this.#room.set(family, room + change);
    }
  }

  #put(name: string, stored: StoredService | undefined): void {
    this.#services.set(name, stored);
    for (const claim of claimsOf(stored?.spec)) this.#holders.set(claim, `Service ${name}`);
  }
}

function claimsOf(spec: ServiceSpec | undefined): string[] {
  return [...heldIPs(spec), ...nodePortTexts(spec)];
}

/** The ranges that give out addresses. One that lies inside another adds none. */
function openRanges(cluster: Snapshot): CIDR[] {
  const closed = texts(closedServiceRanges(cluster).map(({ cidr }) => cidr));
  const open = uniqueBy(serviceRanges(cluster)?.ranges ?? [], ({ text }) => text).filter(
    ({ text }) => !closed.includes(text),
  );
  return open.filter((range) => !open.some((other) => other.length < range.length && overlaps(other, range)));
}
