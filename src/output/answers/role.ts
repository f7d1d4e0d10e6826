import yaml from "js-yaml";
import type { PowerfulRole } from "../../rules/role.ts";

/** Writes one YAML document for each role. A powerful one starts with its warning. */
export function formatRoles(roles: readonly object[], powerful: readonly PowerfulRole[] = []): string {
  const withWarnings = powerful.map(({ warning, role }) => `# ${warning}\n${formatRole(role)}`);
  return [...roles.map(formatRole), ...withWarnings].join("---\n");
}

/** The lists in a rule stay on one line, so that it is easy to review. */
function formatRole(role: object): string {
  return yaml.dump(role, { flowLevel: 3, quotingType: '"' });
}
