import type { Time } from "../util/time.ts";
import type { Finding } from "./report.ts";

/** A change to the findings of a cluster that is being watched. */
export interface FindingEvent {
  readonly type: "ADDED" | "MODIFIED" | "RESOLVED";
  /** When it was first seen, by the apiserver's clock. */
  readonly time: Time;
  /** For RESOLVED, the finding as it last was. */
  readonly finding: Finding;
  /** Set if the fault is still there, and from now on counts as a consequence of this other finding. */
  readonly explainedBy?: Finding;
}
