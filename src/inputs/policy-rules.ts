// What the `policy-*` rules read.
import { AnyPolicy } from "../resources/policies/any-policy.ts";
import { enforcerInputs } from "./enforcer.ts";
import type { Input } from "./input.ts";
import { policyInputs } from "./policies.ts";

/**
 * The policies to report on, and the others of their namespace, which decide a connection together with them. An input
 * that depends on `subjects(AnyPolicy)` comes after these.
 */
export const POLICIES_IN_SCOPE: readonly Input[] = policyInputs(({ scope }) => [scope.namespace], []);

export const ENFORCERS_OF_POLICIES: readonly Input[] = enforcerInputs(
  POLICIES_IN_SCOPE,
  ({ subjects }) => subjects(AnyPolicy).length > 0,
);
