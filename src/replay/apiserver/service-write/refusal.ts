/** The apiserver rejects the write. */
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
