import yaml from "js-yaml";

/** Writes one YAML document for each role. The lists in a rule stay on one line, so that it is easy to review. */
export function formatRoles(roles: readonly object[]): string {
  return roles.map((role) => yaml.dump(role, { flowLevel: 3, quotingType: '"' })).join("---\n");
}
