import { texts } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { oncePerObject } from "../fact.ts";
import { podsListing } from "../ip-holders.ts";
import { type Controller, controllerOf, type Eligibility } from "./controllers.ts";
import { type Replicas, selectedReplicas } from "./replicas.ts";

/** What the controller has to offer, and the cluster does not. */
export interface Shortfall {
  readonly addresses: readonly string[];
  /** The pods that have those addresses. The one that has been unchanged for longest comes first. */
  readonly pods: readonly Pod[];
  /** All that the controller would write, starting with the missing addresses. */
  readonly computed: readonly string[];
}

/** The ready addresses that a controller would write. Long lists are made only on demand, and only once. */
export class ExpectedOffers {
  readonly #service: Service;
  readonly #cluster: Snapshot;
  readonly #controller: Controller;
  readonly #shortfalls = new Map<string, Shortfall | undefined>();
  #written?: readonly string[];

  constructor(service: Service, cluster: Snapshot) {
    this.#service = service;
    this.#cluster = cluster;
    this.#controller = controllerOf(service, cluster);
  }

  allows(address: string): boolean {
    return this.#belongsToPodThatIs("allowed", address);
  }

  #belongsToPodThatIs(level: keyof Eligibility, address: string): boolean {
    const { ipsOf, eligibilityOf } = this.#controller;
    const holders = podsListing(address, this.#cluster);
    return holders.some(
      (pod) => selects(this.#service, pod) && eligibilityOf(pod)[level] && texts(ipsOf(pod)).includes(address),
    );
  }

  written(): readonly string[] {
    return (this.#written ??= [...this.#addressesOf(this.#podsWhere(({ written }) => written))]);
  }

  shortfall(offered: readonly string[]): Shortfall | undefined {
    return getOrMake(this.#shortfalls, offered.toSorted().join(), () => this.#findShortfall(new Set(offered)));
  }

  #findShortfall(offered: ReadonlySet<string>): Shortfall | undefined {
    const missing = new Set<string>();
    const pods: Pod[] = [];
    const oldestFirst = this.#podsWhere(({ required }) => required).sort(
      (a, b) => (a.lastChanged ?? 0) - (b.lastChanged ?? 0),
    );
    for (const pod of oldestFirst) {
      const countBefore = missing.size;
      for (const { text } of this.#controller.ipsOf(pod)) if (!offered.has(text)) missing.add(text);
      if (missing.size > countBefore) pods.push(pod);
    }
    if (pods.length === 0) return undefined;
    const addresses = [...missing];
    // Working the rest out from the few addresses concerned saves a second pass over all pods.
    const met = [...offered].filter((address) => this.#belongsToPodThatIs("written", address));
    const optional = this.#addressesOf(this.#podsWhere(({ written, required }) => written && !required));
    const others = unique([...met, ...optional]).filter((address) => !missing.has(address));
    return { addresses, pods, computed: others.length > 0 ? addresses.concat(others) : addresses };
  }

  #podsWhere(matches: (level: Eligibility) => boolean): Pod[] {
    const pods: Pod[] = [];
    for (const { sample, lists } of selectedReplicas(this.#service, this.#cluster)) {
      if (!matches(this.#controller.eligibilityOf(sample))) continue;
      for (const list of lists) for (const pod of list) pods.push(pod);
    }
    return pods;
  }

  #addressesOf(pods: readonly Pod[]): Set<string> {
    const addresses = new Set<string>();
    for (const pod of pods) for (const { text } of this.#controller.ipsOf(pod)) addresses.add(text);
    return addresses;
  }
}

const expectationsFor = oncePerObject<readonly Replicas[], Map<string, ExpectedOffers>>(() => new Map());

/** Services that select the same pods and treat them alike share one result. */
export function expectedOffers(service: Service, cluster: Snapshot): ExpectedOffers {
  const { familiesKey, eligibilityOf } = controllerOf(service, cluster);
  const replicas = selectedReplicas(service, cluster);
  const key = JSON.stringify([familiesKey, replicas.map(({ sample }) => eligibilityOf(sample))]);
  return getOrMake(expectationsFor(replicas, cluster), key, () => new ExpectedOffers(service, cluster));
}
