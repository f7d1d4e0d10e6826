import { writeFileSync } from "node:fs";
import { formatRoles } from "../../src/output/answers/role.ts";
import { POWERFUL_ROLES, readOnlyRoles } from "../../src/rules/role.ts";
import { REFERENCE_PATH, ruleReference } from "./rule-reference.ts";
import { manualPages, withFreshOutput } from "./transcripts.ts";

writeFileSync(REFERENCE_PATH, await ruleReference());
for (const path of ["docs/role.yaml", "examples/monitoring/role.yaml"])
  writeFileSync(path, `# Written by \`npm run docs\` from what the rules declare.\n${formatRoles(readOnlyRoles())}`);
for (const [flag, role] of Object.entries(POWERFUL_ROLES))
  writeFileSync(`docs/role-${flag}.yaml`, formatRoles([], [role]));
for (const page of manualPages()) writeFileSync(page, await withFreshOutput(page));
