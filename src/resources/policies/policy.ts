// What the kinds of policy have in common. A part that was left out could make a connection seem open, so their shapes
// pass nothing over: a field that is unknown or malformed stays on record.
import { quoted } from "../../util/words.ts";
import { labelSelectorShape } from "../add-on.ts";
import { type Identity, identity, type labelledMetadata } from "../metadata.ts";
import { optional } from "../shapes/modifiers.ts";
import { isRecord, isUnset, Mismatch, type Shape, type Value } from "../shapes/shape.ts";
import { type Labels, list } from "../shapes/structures.ts";

/** What the kinds of policies and routes have in common. A damaged one does not stop a run. */
export const POLICY_OR_ROUTE = { isOnlyEvidence: true, isSeldomNeeded: true } as const;

export type Direction = "egress" | "ingress";
export const DIRECTIONS: readonly Direction[] = ["ingress", "egress"];

export function labelledIdentity(metadata: Value<typeof labelledMetadata>): Identity & { readonly labels: Labels } {
  return { ...identity(metadata), labels: metadata.labels };
}

const UNKNOWN_FIELD = "has the unknown field";

/** Refuses a field that the shape does not name. Those in `ignored` have no bearing on a connection. */
export function closed<T>(shape: Shape<T>, ...ignored: string[]): Shape<T> {
  const known = new Set([...Object.keys(shape.fields ?? {}), ...ignored]);
  return {
    ...shape,
    read(raw) {
      const other = isRecord(raw) ? Object.keys(raw).find((key) => !known.has(key) && !isUnset(raw[key])) : undefined;
      if (other === undefined) return shape.read(raw);
      throw Object.assign(new Mismatch("", raw), { message: `${UNKNOWN_FIELD} ${quoted(other)}` });
    },
  };
}

/** Stands for a part of a policy that could not be read. */
export class Unreadable {
  /** What follows the part's own path in a message, such as `.ports should be a list`. */
  readonly fault: string;

  constructor(fault: string) {
    this.fault = fault;
  }

  /** An unknown field may be one that a later release of the engine has added. */
  get isMalformed(): boolean {
    return !this.fault.includes(UNKNOWN_FIELD);
  }
}

const SAVED_FAULT = "unreadable:";

/** Reads a part that does not fit its shape as Unreadable, and saves it as that. The object then stays in its list. */
export function orUnreadable<T>(shape: Shape<T>): Shape<T | Unreadable> {
  function read(raw: unknown): T | Unreadable {
    if (typeof raw === "string" && raw.startsWith(SAVED_FAULT)) return new Unreadable(raw.slice(SAVED_FAULT.length));
    try {
      return shape.read(raw);
    } catch (error) {
      if (error instanceof Mismatch) return new Unreadable(`${error.path} ${error.message}`);
      throw error;
    }
  }
  function save(raw: unknown): unknown {
    const value = read(raw);
    return value instanceof Unreadable ? SAVED_FAULT + value.fault : shape.save(raw);
  }
  return { ...shape, read, save };
}

export function rulesOf<T>(rule: Shape<T>): Shape<readonly (T | Unreadable)[]> {
  return list(orUnreadable(rule));
}

/** For a list that means one thing if it is empty, and another if it is unset. */
export function listOrUnset<T>(item: Shape<T>): Shape<readonly T[] | undefined> {
  const shape = optional(list(item));
  return { ...shape, save: (raw) => shape.save(raw) ?? (Array.isArray(raw) ? [] : undefined) };
}

/** For a field of which it only matters that it is there. Its value, such as a header to match, can hold a secret. */
export const presence: Shape<boolean> = {
  read: isPresent,
  save: (raw) => (isPresent(raw) ? true : undefined),
};

function isPresent(raw: unknown): boolean {
  return !isUnset(raw) && !(Array.isArray(raw) && raw.length === 0);
}

export const selector = closed(labelSelectorShape);
