import { ROUTES_IN_SCOPE } from "../inputs/routes.ts";
import { AnyRoute } from "../resources/routes/index.ts";
import { type Check, type Declaration, type Rule, rule } from "./rule.ts";

interface RouteRuleDefinition<ID extends string> extends Declaration<ID>, Required<Pick<Check, "check" | "judges">> {}

/** Declares a rule on some kinds of route or webhook. `judges` picks those kinds. */
export function routeRule<const ID extends string>({
  consults = [],
  ...definition
}: RouteRuleDefinition<ID>): Rule<ID> {
  return rule({ ...definition, subject: AnyRoute, consults: [...ROUTES_IN_SCOPE, ...consults] });
}
