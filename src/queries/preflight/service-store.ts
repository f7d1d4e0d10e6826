import type { Snapshot } from "../../model/snapshot.ts";
import { parentService } from "../../replay/apiserver/service-allocation.ts";
import { heldIPs } from "../../replay/apiserver/service-write/claims.ts";
import { appliedAnnotations } from "../../replay/apiserver/service-write/merge.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import { Service } from "../../resources/core/service.ts";
import { type StoredService, validatedAnnotations } from "../../resources/core/stored-service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { nodePortTexts } from "./service-change.ts";
import type { PlacedManifest } from "./types.ts";

/** The Services that the apiserver would hold after the manifests so far, and who would hold each IP and node port. */
export class ServiceStore {
  readonly #services = new Map<string, StoredService | undefined>();
  readonly #holders = new Map<string, string>();

  constructor(cluster: Snapshot, storedOf: (service: Service) => StoredService | undefined) {
    for (const record of cluster.all(IPAddress)) {
      const parent = parentService(record);
      const holder = parent ? `Service ${qualifiedName(parent)}` : "an IPAddress of another allocator";
      this.#holders.set((record.address.ip ?? record.address).text, holder);
    }
    for (const service of cluster.all(Service)) this.#put(qualifiedName(service), storedOf(service));
  }

  /** The Service that this manifest would update, if there is one. */
  get(manifest: PlacedManifest): StoredService | undefined {
    return this.#services.get(qualifiedName(manifest));
  }

  holderOf(ipOrNodePort: string): string | undefined {
    return this.#holders.get(ipOrNodePort);
  }

  /** Records that the manifest was applied, and that the apiserver stored `after`. */
  recordApply(manifest: PlacedManifest, after: ServiceSpec): void {
    const live = this.get(manifest);
    for (const claim of claimsOf(live?.spec)) this.#holders.delete(claim);
    this.#put(qualifiedName(manifest), {
      spec: after,
      annotations: appliedAnnotations(manifest, live),
      uid: live?.uid,
      lastApplied: manifest.spec,
      lastAppliedAnnotations: validatedAnnotations(manifest.stated.metadata.annotations),
    });
  }

  #put(name: string, stored: StoredService | undefined): void {
    this.#services.set(name, stored);
    for (const claim of claimsOf(stored?.spec)) this.#holders.set(claim, `Service ${name}`);
  }
}

function claimsOf(spec: ServiceSpec | undefined): string[] {
  return [...heldIPs(spec), ...nodePortTexts(spec)];
}
