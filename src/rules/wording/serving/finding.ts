import type { Service } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import type { Advice } from "../../rule.ts";
import type { Diagnosis } from "./diagnosis.ts";

/** The message and the advice of a finding. `effect` follows the Service's name, as in "has no backend". */
export function asFinding(
  service: Service,
  effect: string,
  { because, remedy, kubectl }: Diagnosis,
): Advice & { readonly message: string } {
  return { message: `${qualifiedName(service)} ${effect}: ${because}.`, remedy, kubectl };
}
