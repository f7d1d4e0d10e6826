import { readdirSync, writeFileSync } from "node:fs";
import { readOnlyRole, ROLE_PATH } from "./role.ts";
import { REFERENCE_PATH, ruleReference } from "./rule-reference.ts";
import { withFreshOutput } from "./transcripts.ts";

writeFileSync(REFERENCE_PATH, await ruleReference());
writeFileSync(ROLE_PATH, readOnlyRole());
for (const name of readdirSync("docs").filter((each) => each.endsWith(".md")))
  writeFileSync(`docs/${name}`, await withFreshOutput(`docs/${name}`));
