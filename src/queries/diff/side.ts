import type { Evaluation } from "../../inspect/evaluate/index.ts";
import type { Reach } from "./reach.ts";
import type { SideName } from "./types.ts";

/** One of the two states that are compared. */
export interface Side extends Evaluation {
  readonly name: SideName;
  readonly reach: Reach;
}
