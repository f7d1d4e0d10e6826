import type { Plan } from "../../queries/ranges/types.ts";
import { answerDocument } from "./head.ts";

export function addressPlanDocument(plan: Plan): object {
  return answerDocument("AddressPlan", plan);
}
