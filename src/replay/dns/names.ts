// Names are compared in lower case and without their last dot, so the root zone is the empty name.

export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/\.$/, "");
}

export function isInZone(name: string, zone: string): boolean {
  return zone === "" || name === zone || name.endsWith(`.${zone}`);
}

/** The most specific of the zones that hold the name. */
export function closestZone(name: string, zones: readonly string[]): string | undefined {
  return zones.filter((zone) => isInZone(name, zone)).sort((a, b) => b.length - a.length)[0];
}

/** The labels that come before the zone. */
export function labelsBefore(zone: string, name: string): string[] {
  if (name === zone) return [];
  return (zone === "" ? name : name.slice(0, -zone.length - 1)).split(".");
}
