import { EndpointSlice } from "../../../resources/core/endpoint-slice.ts";
import { Service } from "../../../resources/core/service.ts";
import type { Resource } from "../../../resources/resource.ts";
import type { Collection } from "../collection.ts";
import type { ObjectFile } from "./classify.ts";

/** The namespaces in which objects of each kind appeared. */
type Namespaces = ReadonlyMap<Resource, ReadonlySet<string>>;

/**
 * Infers which kinds and namespaces one file holds in full. Files do not say which namespaces were asked for, so only
 * those that appear in them count as read.
 */
export class FileCoverage {
  readonly #collection: Collection;
  readonly #file: ObjectFile;
  readonly #sliceNamespaces = new Set<string>();
  #hasServices = false;

  constructor(collection: Collection, file: ObjectFile) {
    this.#collection = collection;
    this.#file = file;
  }

  /** `listedResource` is the kind that the document is a list of, if that is known and rules use it. */
  addDocument(namespaces: Namespaces, listedResource: Resource | undefined): void {
    const { place, isNamed } = this.#file;
    if (place?.holds === "one of some") return;
    if (place?.holds === "one of all") {
      // A file that the user names comes without the rest of its folder.
      for (const [resource, seen] of isNamed ? [] : namespaces) this.#collection.coverByFolder(resource, seen);
      return;
    }

    if (listedResource && !namespaces.has(listedResource))
      this.#collection.coverEmpty(listedResource, place?.namespace);
    for (const [resource, seen] of namespaces) {
      const isAll = !resource.isNamespaced || place?.holds === "list of all namespaces";
      this.#collection.cover(resource, isAll ? "all" : [...seen]);
    }
    if (place?.namespace === undefined) this.#coverSlices(namespaces);
  }

  /**
   * A stopped controller leaves a namespace without any EndpointSlice, so such a namespace should count as read. That is
   * safe only if the slices were saved together with the Services, or come from more than one namespace.
   */
  #coverSlices(namespaces: Namespaces): void {
    for (const namespace of namespaces.get(EndpointSlice) ?? []) this.#sliceNamespaces.add(namespace);
    this.#hasServices ||= namespaces.has(Service);
    const namespacesNeeded = this.#hasServices ? 1 : 2;
    if (this.#sliceNamespaces.size >= namespacesNeeded) this.#collection.cover(EndpointSlice, "all");
  }
}
