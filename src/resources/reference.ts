/** Names a kind in plain data, such as a report. */
export interface KindRef {
  readonly kind: string;
  /** Set for a custom resource, as two groups can each have a kind of the same name. */
  readonly group?: string;
}

export interface Named {
  readonly namespace?: string;
  readonly name: string;
}

/** Copies only the kind and group of an object or a reference. */
export function kindRef({ kind, group }: KindRef): KindRef {
  return group === undefined ? { kind } : { kind, group };
}

/** `Pod`, or `IPPool.crd.projectcalico.org` for a custom resource. */
export function kindKey({ kind, group }: KindRef): string {
  return group === undefined ? kind : `${kind}.${group}`;
}

export function qualifiedName({ namespace, name }: Named): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

/** Tells an object from every other. Baselines are matched by this key. */
export function objectKey(object: KindRef & Named): string {
  return `${kindKey(object)} ${qualifiedName(object)}`;
}

type Aged = Named & { readonly created?: number };

/** Sorts the oldest first, and by name where their creation is equal or unknown. */
export function compareAge(a: Aged, b: Aged): number {
  const lead = (a.created ?? 0) - (b.created ?? 0);
  if (lead !== 0) return lead;
  const [first, second] = a.namespace === b.namespace ? [a.name, b.name] : [qualifiedName(a), qualifiedName(b)];
  return first < second ? -1 : Number(first > second);
}

export function isOlder(a: Aged, b: Aged): boolean {
  return compareAge(a, b) < 0;
}
