import { rolesFor } from "../inputs/role.ts";
import { RULES } from "./index.ts";
import { inputsOf } from "./rule.ts";

/** The least that lets every rule list its subjects and read the inputs that it declares. */
export function readOnlyRoles(): object[] {
  const ofSubjects = RULES.flatMap(({ subject }) => (subject.isDerived ? [] : { resource: subject }));
  const ofInputs = [...inputsOf(RULES)].flatMap(({ permission }) => permission ?? []);
  return rolesFor([...ofSubjects, ...ofInputs]);
}
