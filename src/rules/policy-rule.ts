import { POLICIES_IN_SCOPE } from "../inputs/policy-rules.ts";
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { type Check, type Declaration, type Rule, rule } from "./rule.ts";

interface PolicyRuleDefinition<ID extends string> extends Declaration<ID> {
  readonly check: Check["check"];
}

/** Declares a rule on policies of every kind. Where there are none, it has nothing to say of what it could not see. */
export function policyRule<const ID extends string>({
  consults = [],
  unseen,
  ...definition
}: PolicyRuleDefinition<ID>): Rule<ID> {
  return rule({
    ...definition,
    subject: AnyPolicy,
    consults: [...POLICIES_IN_SCOPE, ...consults],
    unseen: (run) => (unseen && run.subjects(AnyPolicy).length > 0 ? unseen(run) : []),
  });
}
