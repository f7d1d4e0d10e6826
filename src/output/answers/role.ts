import yaml from "js-yaml";

/** One document for each role, laid out to be read before it is applied. */
export function formatRoles(roles: readonly object[]): string {
  return roles.map((role) => yaml.dump(role, { flowLevel: 3, quotingType: '"' })).join("---\n");
}
