// Names are compared in lower case and without their last dot, so the root zone is the empty name.

export function canonicalName(name: string): string {
  return (name.endsWith(".") ? name.slice(0, -1) : name).toLowerCase();
}

export function isInZone(name: string, zone: string): boolean {
  return zone === "" || name === zone || (name.endsWith(zone) && name.at(-zone.length - 1) === ".");
}

/** The most specific of the zones that hold the name. */
export function closestZone(name: string, zones: readonly string[]): string | undefined {
  let closest: string | undefined;
  for (const zone of zones) if (zone.length > (closest?.length ?? -1) && isInZone(name, zone)) closest = zone;
  return closest;
}

/** The labels that come before the zone. */
export function labelsBefore(zone: string, name: string): string[] {
  if (name === zone) return [];
  return (zone === "" ? name : name.slice(0, -zone.length - 1)).split(".");
}
