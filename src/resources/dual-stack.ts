/** Of a pair such as `podIPs` and `podIP`, the list wins. Objects from before dual stack have only the single value. */
export function pluralOrSingular<T>(plural: readonly T[], singular: T | undefined): readonly T[] {
  return plural.length > 0 || !singular ? plural : [singular];
}
