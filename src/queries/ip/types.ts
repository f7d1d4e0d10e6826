import type { ObjectRef } from "../../model/report.ts";
import type { Gap } from "../../model/source.ts";
import type { Answer, Range } from "../answers.ts";

/** One object that has an address, and the role in which it has it, such as "pod IP" or "ClusterIP". */
export interface Sighting {
  readonly address: string;
  readonly object: ObjectRef;
  readonly role: string;
  readonly detail?: string;
}

export interface Lookup extends Answer {
  readonly query: string;
  readonly namespace?: string;
  readonly holders: readonly Sighting[];
  readonly formerHolders: readonly Sighting[];
  readonly endpoints: readonly Sighting[];
  readonly ranges: readonly Range[];
  readonly unread: readonly Gap[];
  readonly notes: readonly string[];
}
