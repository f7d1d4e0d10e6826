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

/** Orders objects by their creation, and by name where that is equal or unknown. */
export function isOlder(a: Named & { readonly created?: number }, b: Named & { readonly created?: number }): boolean {
  const lead = (b.created ?? 0) - (a.created ?? 0);
  return lead === 0 ? qualifiedName(a) < qualifiedName(b) : lead > 0;
}

/** Sorts the oldest first. */
export function compareAge(a: Named & { readonly created?: number }, b: Named & { readonly created?: number }): number {
  return isOlder(a, b) ? -1 : Number(isOlder(b, a));
}
