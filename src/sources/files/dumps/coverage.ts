import { EndpointSlice } from "../../../resources/core/endpoint-slice.ts";
import { Service } from "../../../resources/core/service.ts";
import type { Resource } from "../../../resources/resource.ts";
import type { Collection } from "../collection.ts";
import type { DumpPlace } from "./layout.ts";

/** What one document has shown. */
export interface DocumentSummary {
  /** The namespaces in which objects of each kind appeared. */
  readonly namespaces: ReadonlyMap<Resource, ReadonlySet<string>>;
  /** The kind that the document is a list of, if that is known and rules use it. */
  readonly listedResource?: Resource;
  /** Whether it has a continue token, and so is only one page of a list. */
  readonly isOnePage: boolean;
}

/**
 * Infers which kinds and namespaces one file holds in full. Files do not say which namespaces were asked for, so only
 * those that appear in them count as read.
 */
export class FileCoverage {
  readonly #collection: Collection;
  readonly #place?: DumpPlace;
  readonly #sliceNamespaces = new Set<string>();
  #hasServices = false;

  constructor(collection: Collection, place: DumpPlace | undefined) {
    this.#collection = collection;
    this.#place = place;
  }

  addDocument({ namespaces, listedResource, isOnePage }: DocumentSummary): void {
    if (isOnePage || this.#place?.holds === "object") return;
    if (listedResource && !namespaces.has(listedResource))
      this.#collection.coverEmpty(listedResource, this.#place?.namespace);
    for (const [resource, seen] of namespaces) {
      this.#collection.cover(resource, resource.isNamespaced ? [...seen] : "all");
    }
    if (this.#place?.namespace === undefined) this.#coverSlices(namespaces);
  }

  /**
   * A stopped controller leaves a namespace without any EndpointSlice, so such a namespace should count as read. That is
   * safe only if the slices were saved together with the Services, or come from more than one namespace.
   */
  #coverSlices(namespaces: DocumentSummary["namespaces"]): void {
    for (const namespace of namespaces.get(EndpointSlice) ?? []) this.#sliceNamespaces.add(namespace);
    this.#hasServices ||= namespaces.has(Service);
    const namespacesNeeded = this.#hasServices ? 1 : 2;
    if (this.#sliceNamespaces.size >= namespacesNeeded) this.#collection.cover(EndpointSlice, "all");
  }
}
