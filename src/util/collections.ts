/** Indexes items under each of their keys, keeping their order. */
export function indexBy<T>(items: Iterable<T>, keysOf: (item: T) => readonly string[]): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const item of items) {
    const keys = keysOf(item);
    for (const key of keys.length > 1 ? new Set(keys) : keys) {
      const group = index.get(key);
      if (group) group.push(item);
      else index.set(key, [item]);
    }
  }
  return index;
}

/** For code that runs for each pod or each connection. In V8, an array's own `flatMap` is several times slower. */
export function flatMap<T, U>(items: readonly T[], map: (item: T) => readonly U[]): U[] {
  const all: U[] = [];
  for (const item of items) for (const mapped of map(item)) all.push(mapped);
  return all;
}

export function present<T>(items: readonly (T | undefined)[]): T[] {
  return items.filter((item) => item !== undefined);
}

export type NonEmpty<T> = [T, ...T[]];

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): NonEmpty<T>[] {
  const groups = new Map<string, NonEmpty<T>>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return [...groups.values()];
}

/** The map's value for the key. It is made and stored if the map has none yet. */
export function getOrMake<K, V>(map: Map<K, V>, key: K, make: () => V): V {
  const known = map.get(key);
  if (known !== undefined || map.has(key)) return known as V;
  const made = make();
  map.set(key, made);
  return made;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

/** The first item with each key, in their order. */
export function uniqueBy<T>(items: Iterable<T>, keyOf: (item: T) => string): T[] {
  return groupBy(items, keyOf).map(([first]) => first);
}

export function sameList<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

/** At most `count` items, evenly spaced over the list. */
export function spreadSample<T>(items: readonly T[], count: number): T[] {
  const step = Math.max(1, items.length / count);
  const indexes = new Set(Array.from({ length: count }, (_, place) => Math.floor(place * step)));
  return items.filter((_, index) => indexes.has(index));
}
