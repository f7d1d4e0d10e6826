import type { Time } from "../util/time.ts";
import { quoted } from "../util/words.ts";
import { kindKey, type KindRef, type Named } from "./reference.ts";
import { isRecord, parse, type Shape, ShapeError } from "./shapes/shape.ts";
import type { Fields, Labels } from "./shapes/structures.ts";
import type { FieldType } from "./shapes/wire.ts";

/** What every object has once it is cut down to the fields in use. */
export interface SlimObject extends KindRef, Named {
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly created?: Time;
  readonly labels?: Labels;
  /** `Kind/name` of the workload that it belongs to. */
  readonly owner?: string;
}

interface ResourceNames {
  /** The API group. It is empty for the core group. */
  readonly group: string;
  /** Other groups that serve the same objects. */
  readonly otherGroups?: readonly string[];
  /** The versions that have the fields in use, newest first. */
  readonly versions: readonly string[];
  readonly kind: string;
  /** Its name in URLs and roles, such as `endpointslices`. */
  readonly apiName: string;
  readonly isNamespaced: boolean;
  /** What messages call one of them, and several. */
  readonly singular: string;
  readonly plural: string;
  /** Set if no finding follows from the absence of one, so that a damaged object is left out and does not stop the run. */
  readonly isOnlyEvidence?: true;
  /** Set if rules seldom want it, and say so themselves when they miss it. Files that lack it then get no note. */
  readonly isSeldomNeeded?: true;
  /** Set if it only stands in for another kind, and is used one object at a time. */
  readonly isFallback?: true;
  /**
   * Set for a kind of a CNI or a load balancer. It is asked for only if discovery shows its group. A list of it that
   * lacks a damaged object has a gap, as the rest would give a wrong picture.
   */
  readonly isAddOn?: true;
  /** Set if its objects are worked out from others, and never read. */
  readonly isDerived?: true;
  /** For a derived kind whose objects are simply those of these kinds. Every apiserver serves the first. */
  readonly standsFor?: readonly [Resource, ...Resource[]];
  /** For a kind of route: whether an object that is not yet checked may take a request for this host. */
  readonly mayTakeHost?: (raw: unknown, host: string) => boolean;
  /** Set if its objects come from this path of the apiserver, rather than from a list. */
  readonly nonResourceURL?: string;
}

interface ResourceDeclaration<Kind extends string, IsNamespaced extends boolean, Raw, T> extends ResourceNames {
  readonly kind: Kind;
  readonly isNamespaced: IsNamespaced;
  /** The fields in use. If this is a `message`, a live run asks for protobuf. */
  readonly shape: Shape<Raw>;
  /** Turns those fields into the object that rules see. */
  readonly slim: (fields: Raw) => T;
  /** Adds to what the shape has saved, where a snapshot keeps a harmless rewrite of fields that can hold secrets. */
  readonly amendSaved?: (saved: Record<string, unknown>, object: NoInfer<T>) => object;
}

/** One type of API object, known by its group and kind. */
export interface Resource<T extends SlimObject = SlimObject> extends ResourceNames {
  /** The newest version, as an object states it, such as `discovery.k8s.io/v1`. */
  readonly apiVersion: string;
  /** How reports refer to this kind. */
  readonly ref: KindRef;
  /** The same as one word, which no other resource has. */
  readonly key: string;
  /** Set if it can be read from protobuf, which costs the server and the plugin a fraction of JSON's time. */
  readonly protobuf?: FieldType;
  /** The shapes of its top-level fields. */
  readonly fields: Fields;
  /** Checks an API object and cuts it down to the fields in use. Live and file input both enter here. */
  decode(raw: unknown): T;
  /** The API object as a snapshot keeps it. `object` is what `raw` was decoded to. */
  save(raw: unknown, object: T): object;
}

/** Objects of a namespaced kind have to keep their namespace, or two of one name would be taken for the same. */
type WithNamespaceIf<IsNamespaced> = IsNamespaced extends true ? { readonly namespace: string } : unknown;

/** The type of a resource's objects. */
export type ObjectOf<R> = R extends Resource<infer T> ? T : never;

/** Reports give a group only for custom resources. No two of Kubernetes' own groups have a kind of the same name in use. */
const BUILT_IN_GROUPS = ["", "apps", "batch", "discovery.k8s.io", "networking.k8s.io"];

export function resource<
  const Kind extends string,
  const IsNamespaced extends boolean,
  Raw,
  T extends SlimObject & { readonly kind: Kind } & WithNamespaceIf<IsNamespaced>,
>(declaration: ResourceDeclaration<Kind, IsNamespaced, Raw, T>): Resource<Readonly<T>> {
  const { shape, slim, amendSaved, ...names } = declaration;
  const { group, kind, versions } = names;
  const ref: KindRef = BUILT_IN_GROUPS.includes(group) ? { kind } : { kind, group };
  const apiVersion = [group, versions[0]].filter(Boolean).join("/");
  return {
    ...names,
    apiVersion,
    ref,
    key: kindKey(ref),
    protobuf: shape.wire,
    fields: shape.fields ?? {},
    decode(raw) {
      try {
        const object = slim(parse(shape, raw));
        return ref.group === undefined ? object : { ...object, group };
      } catch (error) {
        throw error instanceof ShapeError ? new ShapeError(`in ${describeRaw(kind, raw)}, ${error.message}`) : error;
      }
    },
    save(raw, object) {
      const saved = shape.save(raw) as Record<string, unknown>;
      return { apiVersion, kind, ...(amendSaved ? amendSaved(saved, object) : saved) };
    },
  };
}

/** Names an object that could not be decoded, as far as its metadata allows. */
export function describeRaw(kind: string, raw: unknown): string {
  const { namespace, name } = isRecord(raw) && isRecord(raw.metadata) ? raw.metadata : {};
  if (typeof name !== "string") return `a ${kind}`;
  return `${kind} ${quoted(typeof namespace === "string" ? `${namespace}/${name}` : name)}`;
}

export function isOfResource<T extends SlimObject>(object: SlimObject, { ref }: Resource<T>): object is T {
  return object.kind === ref.kind && object.group === ref.group;
}

/** The kinds that a subject's objects are of. */
export function kindsOf(subject: Resource): readonly Resource[] {
  return subject.standsFor ?? [subject];
}

/** The kind by which to tell whether a subject was read. The others that it stands for may not even be served. */
export function mainKindOf(subject: Resource): Resource {
  return subject.standsFor?.[0] ?? subject;
}

/** "1 pod", "3 Services". */
export function countOf(count: number, { singular, plural }: Resource): string {
  return `${count} ${count === 1 ? singular : plural}`;
}

/** Its name for kubectl. A custom resource needs its group, as kubectl would otherwise pick any of that name. */
export function kubectlName({ apiName, ref }: Resource): string {
  return ref.group === undefined ? apiName : `${apiName}.${ref.group}`;
}
