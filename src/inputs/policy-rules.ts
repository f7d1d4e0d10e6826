// What the `policy-*` rules read.
import type { Input } from "./input.ts";
import { policyInputs } from "./policies.ts";

/**
 * The policies to report on, and the others of their namespace, which decide a connection together with them. An input
 * that depends on `subjects(AnyPolicy)` comes after these.
 */
export const POLICIES_IN_SCOPE: readonly Input[] = policyInputs(({ scope }) => [scope.namespace], []);
