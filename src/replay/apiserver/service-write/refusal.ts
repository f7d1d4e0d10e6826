import { quoted } from "../../../util/words.ts";

/** kubectl or the apiserver rejects the write. */
export class Refusal extends Error {
  readonly wayRound: string;

  /** `reason` is a lowercase clause. `wayRound` is a sentence that tells the user what to do instead. */
  constructor(reason: string, wayRound: string) {
    super(reason);
    this.wayRound = wayRound;
  }
}

/** The write fails because it crashes the apiserver's request handler. */
export class Panic extends Refusal {}

/** The advice for a field that cannot be changed in place. */
export const RECREATE = "delete the Service and apply it again, which interrupts its traffic";

export function refuseIf(isWrong: unknown, reason: string, wayRound: string): void {
  if (isWrong) throw new Refusal(reason, wayRound);
}

export function requireOneOf(field: string, value: string | undefined, ...choices: string[]): void {
  refuseIf(
    value !== undefined && !choices.includes(value),
    `${quoted(value ?? "")} is no ${field}`,
    `Use one of ${choices.join(", ")}.`,
  );
}
