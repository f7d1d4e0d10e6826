import type { Snapshot } from "../../model/snapshot.ts";
import type { LinkID } from "../../model/verdict.ts";
import type { RuleID } from "../../rules/index.ts";
import type { Diagnosis } from "../../rules/wording/serving/diagnosis.ts";

/** Something that is, or may be, wrong on the way to a Service's pods. */
export interface Trouble extends Pick<Diagnosis, "because" | "kubectl" | "restsOn"> {
  readonly link: LinkID;
  /**
   * - `blocks`: some connections fail.
   * - `idles`: the same, but on purpose.
   * - `threatens`: some connections may go astray, and the API cannot show which.
   * - `doubt`: the ports do not seem to fit.
   * - `undecided`: whether connections get through here depends on something that the input lacks.
   * - `unseen`: the input does not show this link.
   */
  readonly effect: "blocks" | "idles" | "threatens" | "doubt" | "undecided" | "unseen";
  /** Set if it is likely rather than sure. */
  readonly isInferred?: boolean;
  /** Set if the pods lack an IP family, which no change of their manifest can mend. */
  readonly isOfFamily?: true;
  readonly remedy?: string;
  /** The rule that reports the same thing. */
  readonly rule?: RuleID;
}

export function blocks(link: LinkID, { because, remedy, kubectl, restsOn }: Diagnosis, rule?: RuleID): Trouble {
  return { link, effect: "blocks", because, remedy, kubectl, restsOn, rule };
}

export function undecided(link: LinkID, because: string): Trouble {
  return { link, effect: "undecided", because };
}

export function unseen(link: LinkID, because: string): Trouble {
  return { link, effect: "unseen", because };
}

/** Where files may just have been saved without an object, its absence leaves the link open and calls for no fix. */
export function asFarAsProven(trouble: Trouble, cluster: Snapshot): Trouble {
  const { link, restsOn, rule } = trouble;
  if (!restsOn || !cluster.mayLackSome(restsOn.absenceOf)) return trouble;
  const because = `the input lacks ${restsOn.what}; if it holds all ${restsOn.absenceOf.plural}, pass --complete`;
  return { ...undecided(link, because), rule };
}
