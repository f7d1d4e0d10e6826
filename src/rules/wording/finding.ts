import type { Fault } from "../../connections/fault.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Discrepancy } from "../rule.ts";

/** The message and the advice of a finding. `effect` follows the Service's name, as in "has no backend". */
export function asFinding(
  service: Service,
  effect: string,
  { because, remedy, kubectl, restsOn }: Fault,
): Pick<Discrepancy, "message" | "remedy" | "kubectl" | "restsOn"> {
  return { message: `${qualifiedName(service)} ${effect}: ${because}.`, remedy, kubectl, restsOn };
}
