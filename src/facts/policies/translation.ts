// What the translations of all kinds share. A part that cannot be translated may mean anything, and is kept as a doubt.
import { type CIDR, parseCIDR } from "../../address/cidr.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { SelectorTooDeep } from "../../replay/policy/calico-selector.ts";
import { ALL_PORTS, EVERYONE, type Flaw, type Peer, type Policy, type Rule } from "../../replay/policy/model.ts";
import { type Doubt, SelectorFault } from "../../replay/policy/selector.ts";
import { resourceOf } from "../../resources/index.ts";
import { type Direction, DIRECTIONS, Unreadable } from "../../resources/policies/policy.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Resource, SlimObject } from "../../resources/resource.ts";
import { quoted } from "../../util/words.ts";

/** The tiers of Kubernetes' own kinds. No tier of Calico's can have a name with a space. */
export const ADMIN_TIER = "the admin tier";
export const BASELINE_TIER = "the baseline tier";
export const DEFAULT_TIER = "default";

/** A part of a policy that its engine would refuse. The message follows the part's field. */
export class PolicyFault extends Error {}

export type RuleBody = Omit<Rule, "field">;

const ANY_ACTION: readonly Rule["action"][] = ["allow", "deny", "pass"];

/** Translates the parts of one policy, and notes their flaws. */
export class Translation {
  readonly object: SlimObject;
  readonly flaws: Flaw[] = [];

  constructor(object: SlimObject) {
    this.object = object;
  }

  reject(field: string, fault: string): void {
    this.flaws.push({ field, because: `${field} ${fault}`, isRejected: true });
  }

  /** Undefined if the part has a flaw. */
  part<Raw, T>(field: string, raw: Raw | Unreadable, translate: (raw: Raw) => T): T | undefined {
    if (raw instanceof Unreadable) {
      this.flaws.push({ field, because: field + raw.fault, isRejected: raw.isMalformed });
      return undefined;
    }
    try {
      return translate(raw);
    } catch (error) {
      if (!(error instanceof PolicyFault || error instanceof SelectorFault)) throw error;
      const fault = error instanceof SelectorFault ? `has a selector that ${error.message}` : error.message;
      this.flaws.push({ field, because: `${field} ${fault}`, isRejected: !(error instanceof SelectorTooDeep) });
      return undefined;
    }
  }

  subject<Raw>(field: string, raw: Raw, translate: (raw: Raw) => Peer): Peer {
    return this.part(field, raw, translate) ?? this.#anyPod();
  }

  /** `actions` are those that a rule in this list can have. */
  rules<Raw>(
    list: string,
    raws: readonly (Raw | Unreadable)[],
    translate: (raw: Raw) => readonly RuleBody[],
    actions: readonly Rule["action"][] = ANY_ACTION,
  ): Rule[] {
    return raws.flatMap((raw, index) => {
      const field = `${list}[${index}]`;
      const bodies = this.part(field, raw, translate) ?? this.#anyRules(actions);
      return bodies.map((body) => ({ field, ...body }));
    });
  }

  /** For a policy of which nothing can be read. */
  unreadable(field: string, spec: Unreadable, actions: readonly Rule["action"][] = ANY_ACTION): Policy {
    this.part(field, spec, () => undefined);
    const side = { rules: this.#anyRules(actions).map((body) => ({ field, ...body })), isolates: true };
    const { object, flaws } = this;
    const sides = { ingress: side, egress: side };
    // As the first of the first tier, it can overturn any other policy.
    const place = actions.includes("deny") ? { tier: ADMIN_TIER, order: -Infinity } : { tier: DEFAULT_TIER };
    return { object, subject: this.#anyPod(), sides, ...place, flaws };
  }

  #anyPod(): Peer {
    const doubt = this.#lastDoubt();
    return [{ aspect: "labels", text: "pods that are unknown", holds: () => doubt }];
  }

  #anyRules(actions: readonly Rule["action"][]): RuleBody[] {
    const proviso = this.#lastDoubt();
    return actions.map((action) => ({ action, peers: EVERYONE, ports: ALL_PORTS, proviso }));
  }

  #lastDoubt(): Doubt {
    return doubtOf(this.object, this.flaws.at(-1));
  }
}

export function doubtOf(object: SlimObject, flaw: Flaw | undefined): Doubt {
  const state = flaw?.isRejected ? "is invalid" : "cannot be read";
  return { because: `${policyName(object)} ${state}, as ${flaw?.because ?? "it is malformed"}` };
}

/** Such as "NetworkPolicy pay/default-deny". */
export function policyName(object: SlimObject): string {
  return `${resourceOf(object).singular} ${qualifiedName(object)}`;
}

/** The directions that a list such as `policyTypes` names. A word that is neither may have been meant as either. */
export function directionsNamed(field: string, types: readonly string[], translation: Translation): Direction[] {
  const other = types.find((type) => type !== "Ingress" && type !== "Egress");
  if (other === undefined) return DIRECTIONS.filter((each) => types.some((type) => type.toLowerCase() === each));
  translation.reject(field, `has ${quoted(other)}, which is neither Ingress nor Egress`);
  return [...DIRECTIONS];
}

export function rangeOf(text: string, parse: (text: string) => CIDR | undefined = parseCIDR): CIDR {
  const range = parse(text);
  if (!range) throw new PolicyFault(`has ${quoted(text)}, which is no CIDR`);
  return range;
}

/** The ranges of an object that policies refer to. One that is malformed may have been meant to hold any address. */
export function rangesOfSet(
  name: string,
  texts: readonly string[],
  parse: (text: string) => CIDR | undefined,
): { ranges: CIDR[]; doubt?: Doubt } {
  const ranges = texts.flatMap((text) => parse(text) ?? []);
  const invalid = ranges.length < texts.length ? texts.find((text) => !parse(text)) : undefined;
  if (invalid === undefined) return { ranges };
  return { ranges, doubt: { because: `${name} has ${quoted(invalid)}, which is no CIDR` } };
}

const MAX_PORT = 65535;

export function portRange(first: number, last: number = first): { first: number; last: number } {
  const invalid = [first, last].find((port) => !Number.isInteger(port) || port < 0 || port > MAX_PORT);
  if (invalid !== undefined) throw new PolicyFault(`has ${invalid}, which is no port`);
  if (last < first) throw new PolicyFault(`has the ports ${first} to ${last}, which end before they start`);
  return { first, last };
}

export function portName(name: string): { name: string } {
  if (/^(?=.*[a-z])[a-z\d][-\w.]*$/i.test(name)) return { name };
  throw new PolicyFault(`has the port ${quoted(name)}, which is text but no port's name`);
}

/** Why some objects that policies refer to may be unread. Of several kinds that hold the same, one is enough. */
export function unreadDoubt(kinds: readonly Resource[], cluster: Snapshot): Doubt | undefined {
  const served = kinds.filter((kind) => cluster.failureOf(kind)?.code !== "not-applicable");
  const failure = served.map((kind) => cluster.failureOf(kind)).find(Boolean);
  const [first] = served;
  if (!first || (!failure && served.some((kind) => cluster.provesAbsence(kind)))) return undefined;
  return { because: failure?.reason ?? `the input may lack some ${first.plural}` };
}
