import type { Lookup } from "../../queries/ip/types.ts";
import { answerDocument } from "./head.ts";

export function addressLookupDocument(lookup: Lookup): object {
  return answerDocument("AddressLookup", lookup);
}
