import { sameList } from "../util/collections.ts";

const MAX_REMEMBERED = 20_000;

/**
 * Makes a cache that returns the same value for equal keys. Thousands of pods repeat the same host IPs, ports and
 * containers, and holding each only once saves much memory.
 */
export function sharedValues<T>(): (key: string, make: () => T) => T {
  const known = new Map<string, T>();
  return (key, make) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size === MAX_REMEMBERED) known.clear();
      known.set(key, (value = make()));
    }
    return value;
  };
}

/** Gives the previous result again if both lists have the very same items as then, as those of two replicas do. */
export function rememberingLast<A, B, T>(
  derive: (first: readonly A[], second: readonly B[]) => T,
): (first: readonly A[], second: readonly B[]) => T {
  let last: { first: readonly A[]; second: readonly B[]; result: T } | undefined;
  return (first, second) => {
    if (!last || !sameList(first, last.first) || !sameList(second, last.second)) {
      last = { first, second, result: derive(first, second) };
    }
    return last.result;
  };
}
