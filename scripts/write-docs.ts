import { readdirSync, writeFileSync } from "node:fs";
import { formatRoles } from "../src/output/answers/role.ts";
import { readOnlyRoles } from "../src/rules/role.ts";
import { REFERENCE_PATH, ruleReference } from "./rule-reference.ts";
import { withFreshOutput } from "./transcripts.ts";

writeFileSync(REFERENCE_PATH, await ruleReference());
writeFileSync(
  "docs/role.yaml",
  `# Written by \`npm run docs\` from what the rules declare.\n${formatRoles(readOnlyRoles())}`,
);
for (const name of readdirSync("docs").filter((each) => each.endsWith(".md")))
  writeFileSync(`docs/${name}`, await withFreshOutput(`docs/${name}`));
