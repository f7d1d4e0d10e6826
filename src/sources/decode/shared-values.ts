const MAX_REMEMBERED = 20_000;

/** Gives equal keys one and the same value. Thousands of pods repeat a few nodes' addresses, labels and ports. */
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
