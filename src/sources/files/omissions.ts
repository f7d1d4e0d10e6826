import type { GapCode, Omission } from "../../model/source.ts";
import type { Resource } from "../../resources/resource.ts";
import { getOrMake, groupBy, type NonEmpty, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import type { RecordedFailure } from "./dumps/recorded-failures.ts";
import type { UnreadFile } from "./unpack/unwrap.ts";

/** What can be wrong with a file that does not stop the run, as a clause for one file and one for several. */
const FILE_FAULTS = {
  unusable: ["is empty, or not JSON or YAML", "are empty, or not JSON or YAML"],
  damaged: ["is damaged or mixed with other text", "are damaged or mixed with other text"],
  "cut off": [
    "is cut off within a container's log, so any later namespaces are not checked",
    "are cut off within a container's log, so any later namespaces are not checked",
  ],
  "one page": ["holds only one page of a list", "each hold only one page of a list"],
  link: ["is a link that was not followed", "are links that were not followed"],
  manifests: [
    "seems to hold manifests that were never applied, which were passed over",
    "seem to hold manifests that were never applied, which were passed over",
  ],
} as const;

export type FileFault = keyof typeof FILE_FAULTS;

/** Keeps track of all that the files hold or mention, but that does not get into the run. */
export class Omissions {
  readonly #files = new Map<FileFault, Set<string>>();
  readonly #failures = new Map<string, RecordedFailure>();
  readonly #damaged = new Map<Resource, { readonly first: string; count: number }>();
  readonly #unread: UnreadFile[] = [];
  readonly #others: Omission[] = [];

  addFile(fault: FileFault, name: string, resource?: Resource): void {
    if (resource) {
      this.add({ code: "failed", resource, reason: `${name} ${FILE_FAULTS[fault][0]}` });
      return;
    }
    getOrMake(this.#files, fault, () => new Set<string>()).add(name);
  }

  addUnread(file: UnreadFile): void {
    this.#unread.push(file);
  }

  addFailure(failure: RecordedFailure): void {
    this.#failures.set([failure.code, failure.resource?.key, failure.namespace].join(), failure);
  }

  /** For an object that only adds evidence. `what` names it and its fault. */
  addDamagedObject(resource: Resource, what: string): void {
    const damage = getOrMake(this.#damaged, resource, () => ({ first: what, count: 0 }));
    damage.count++;
  }

  add(omission: Omission): void {
    this.#others.push(omission);
  }

  failuresOf(resource: Resource): RecordedFailure[] {
    return [...this.#failures.values()].filter((failure) => failure.resource === resource);
  }

  damageOf(resource: Resource): string | undefined {
    const damage = this.#damaged.get(resource);
    if (!damage) return undefined;
    const { first, count } = damage;
    return count === 1
      ? `a malformed ${resource.singular} was left out (${first})`
      : `${count} malformed ${resource.plural} were left out (${first})`;
  }

  /** `weigh` gives a failure as it stands once all the files are read, or nothing if it no longer matters. */
  all(weigh: (failure: RecordedFailure) => RecordedFailure | undefined): Omission[] {
    const failures = [...this.#failures.values()].flatMap((failure) => weigh(failure) ?? []).map(describeFailure);
    const unread = groupBy(this.#unread, ({ fault, hasPackedName }) => [fault.message, hasPackedName].join()).map(
      describeUnread,
    );
    const damaged = [...this.#damaged.keys()].map((resource) => ({
      ...gap("failed", this.damageOf(resource) ?? ""),
      resource,
    }));
    const files = [...this.#files].map(([fault, names]) => {
      const [ofOne, ofSeveral] = FILE_FAULTS[fault];
      // Manifests are no part of the cluster, so the input lacks nothing without them.
      const code = fault === "manifests" ? "not-applicable" : "failed";
      return gap(code, `${listed([...names])} ${names.size === 1 ? ofOne : ofSeveral}`);
    });
    return uniqueBy([...this.#others, ...unread, ...failures, ...files, ...damaged], ({ reason }) => reason);
  }
}

function gap(code: GapCode, reason: string): Omission {
  return { code, reason };
}

function describeUnread(files: NonEmpty<UnreadFile>): Omission {
  const [{ fault, hasPackedName }] = files;
  const subject = `${listed(files.map(({ name }) => name))} ${files.length === 1 ? "is" : "are each"}`;
  const reason = `${subject} ${fault.message}, which the plugin cannot read; ${fault.remedy}`;
  return gap(hasPackedName ? "failed" : "not-in-input", reason);
}

export function describeFailure({ code, resource }: RecordedFailure): Omission {
  if (!resource) return gap(code, "a request to the cluster failed when the input was saved");
  const outcome = code === "forbidden" ? "were forbidden" : "could not be read";
  return { code, resource, reason: `${resource.plural} ${outcome} when the input was saved` };
}
