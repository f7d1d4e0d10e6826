import type { IP } from "../address/ip.ts";
import type { ReportScope } from "../model/report.ts";
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap, Query } from "../model/source.ts";
import type { Service } from "../resources/core/service.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import type { Resource, SlimObject } from "../resources/resource.ts";

/** Beyond this many requests of one sort, a single wider one is cheaper. */
export const MAX_NARROW_READS = 10;
/** The same for a question about named objects, where the wider one can be a list of the whole cluster. */
export const MAX_READS_OF_QUESTION = 200;

/** What a live run has read so far, and what it is reading for. */
export interface Progress {
  readonly cluster: Snapshot;
  readonly scope: ReportScope & {
    readonly resources: readonly Resource[];
    /** Set if the run is about this Service, the pods that it selects, and their nodes. */
    readonly service?: Service;
    /** Set if the run looks for whatever has these addresses. */
    readonly addresses?: readonly IP[];
  };
  /** Whether it asks about objects by name or by address. It then reads only what bears on those, in whichever namespace that is. */
  readonly isQuestion: boolean;
  /** Whether names or a selector pick out part of a namespace. */
  readonly picksObjects: boolean;
  /** Whether the user has passed `--kubelet`. */
  readonly asksKubelets: boolean;
  /** Whether the user has passed `--exec`. */
  readonly mayExec: boolean;
  /** All the inputs of this run. */
  readonly inputs: ReadonlySet<Input>;
  /** The objects of a kind that the run reports on, as far as they have been read. */
  readonly subjects: <T extends SlimObject>(resource: Resource<T>) => T[];
}

/** The right to list and watch a resource or, with `object`, to get that one object or any. */
export interface Permission {
  readonly resource: Resource;
  readonly object?: Named | "any";
}

/** Something that a rule can ask to have read, besides the objects that it reports on. */
export interface Input {
  /** As the page of a rule lists it. Absent if it causes no read. */
  readonly description?: string;
  readonly resource: Resource;
  /** If the run reads these inputs too, `queries` is called only once they are there. */
  readonly after: readonly Input[];
  /** What to ask a live cluster for. Files give all that they hold of the resource instead. */
  readonly queries: (progress: Progress) => Query[];
  /** What more to ask for, once those queries have been answered. */
  readonly followUp?: (progress: Progress) => Query[];
  /** The kinds that must not be older than a whole list of this one. They are read again if any input gets that later. */
  readonly outdates?: readonly Resource[];
  /** Set if the objects to report on are to be listed in all namespaces, when they are of this resource. */
  readonly widensScope?: true;
  /**
   * Whether the answer stands without it, given all else that was read, so that a forbidden read does not make the answer
   * partial. A rule that misses it all the same returns the gap.
   */
  readonly onlyAddsEvidence?: (progress: Progress) => boolean;
  /** What the role has to allow. Absent if a live run never reads it. */
  readonly permission?: Permission;
  /** Why a rule that needs it cannot run. Undefined if it can. */
  readonly gap: (cluster: Snapshot) => Gap | undefined;
  /** The objects that a snapshot has to keep for it. Absent if that is every object of the resource. */
  readonly keeps?: (cluster: Snapshot) => readonly SlimObject[];
}

type ListDefinition = Required<Pick<Input, "description" | "resource" | "queries">> & Partial<Input>;

/** An input that is read as one or more lists. */
export function listInput(definition: ListDefinition): Input {
  const { resource } = definition;
  return { after: [], permission: { resource }, gap: (cluster) => cluster.gap(resource), ...definition };
}

interface ObjectDefinition
  extends Named, Pick<Input, "resource">, Partial<Pick<Input, "description" | "after" | "onlyAddsEvidence">> {
  /** Whether a live run has a use for it. By default it always has. */
  readonly when?: (progress: Progress) => boolean;
  /** Set if files may hold it in another namespace than the one where a live run looks. */
  readonly mayBeInAnyNamespace?: true;
}

/** An input that is one object, fetched by its name. A rule that needs it runs whenever that object is there. */
export function objectInput(definition: ObjectDefinition): Input {
  const {
    resource,
    namespace,
    name,
    after = [],
    when = () => true,
    mayBeInAnyNamespace,
    onlyAddsEvidence,
  } = definition;
  const object = { namespace, name };
  const matches = (cluster: Snapshot): SlimObject[] =>
    cluster.all(resource).filter((each) => each.name === name && (mayBeInAnyNamespace ?? each.namespace === namespace));
  return {
    description: definition.description ?? `${resource.singular} ${qualifiedName(object)}`,
    resource,
    after,
    queries: (progress) => (when(progress) ? [{ resource, namespace, name }] : []),
    onlyAddsEvidence,
    permission: { resource, object },
    gap: (cluster) => (matches(cluster).length > 0 ? undefined : cluster.gapOfObject(resource, object)),
    keeps: matches,
  };
}

/** The same input, for a rule that has a use for it only if what `after` has read leaves a doubt. */
export function onlyWhen(input: Input, after: readonly Input[], when: (progress: Progress) => boolean): Input {
  return {
    ...input,
    after: [...input.after, ...after],
    queries: (progress) => (when(progress) ? input.queries(progress) : []),
  };
}

/** Many inputs wait for the same ones, so without this the ways through them would multiply. */
const rounds = new WeakMap<Input, number>();

/** Inputs are read in rounds, counted from 0. Each comes in the round after the last of those that it waits for. */
export function roundOf(input: Input): number {
  const round = rounds.get(input) ?? Math.max(-1, ...input.after.map(roundOf)) + 1;
  rounds.set(input, round);
  return round;
}
