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
