import { poolsDefinedBy } from "../../facts/pools/index.ts";
import { REDACTED } from "../../facts/redaction.ts";
import type { Scope } from "../../inspect/scope.ts";
import { compareObjects } from "../../model/report.ts";
import { BareRange } from "../../resources/pool.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { objectKey } from "../../resources/reference.ts";
import { sameList, uniqueBy } from "../../util/collections.ts";
import { type AddressField, addressFields } from "./address-fields.ts";
import type { Side } from "./side.ts";
import type { AddressChange, Diff, Uncompared } from "./types.ts";

type Outcome = AddressChange | Uncompared | undefined;

/** The addresses that moved. Those of objects that are new or gone come last. */
export function diffAddresses(before: Side, after: Side, scope: Scope): Pick<Diff, "addresses" | "uncompared"> {
  const fieldsIn = ({ cluster }: Side): Map<string, AddressField> =>
    new Map(addressFields(cluster, scope).map((field) => [field.key, field]));
  const fieldsBefore = fieldsIn(before);
  const fieldsAfter = fieldsIn(after);
  const outcomes = [
    ...[...fieldsAfter].map(([key, field]) => {
      const earlier = fieldsBefore.get(key);
      return earlier ? compare(earlier, field) : withoutCounterpart(field, after, before);
    }),
    ...[...fieldsBefore].map(([key, field]) =>
      fieldsAfter.has(key) ? undefined : withoutCounterpart(field, before, after),
    ),
  ].filter((outcome) => outcome !== undefined);

  const changes = outcomes.filter((outcome) => "after" in outcome).sort((a, b) => compareObjects(a.object, b.object));
  const uncompared = outcomes.filter((outcome) => "reason" in outcome);
  return {
    addresses: [...changes.filter(({ onlyIn }) => !onlyIn), ...changes.filter(({ onlyIn }) => onlyIn)],
    uncompared: uniqueBy(uncompared, ({ object, field = "" }) => `${objectKey(object)} ${field}`),
  };
}

function compare(before: AddressField, after: AddressField): Outcome {
  const { object, field } = after;
  if (before.values.some(isRedacted)) return { object, field, missingIn: "before", reason: REDACTED.reason };
  if (after.values.some(isRedacted)) return { object, field, missingIn: "after", reason: REDACTED.reason };
  return sameList(before.values, after.values)
    ? undefined
    : { object, field, before: before.values, after: after.values };
}

function withoutCounterpart({ object, field, values, isDetail }: AddressField, own: Side, other: Side): Outcome {
  if (values.length === 0) return undefined;
  const missingIn = other.name;
  const change = { object, field, before: [], after: [], [own.name]: values };
  // An object can gain or lose one of several pools, as Flannel's ConfigMap does with its IPv6 network.
  if (object.kind !== BareRange.kind && poolsDefinedBy(object, other.cluster).length > 0) return change;
  if (object.kind === BareRange.kind || other.cluster.find(object)) {
    return { object, field, missingIn, reason: "the input does not show that" };
  }
  const gap = other.reach.gapOf(object);
  if (gap) return { object, missingIn, reason: gap.reason };
  return isDetail ? undefined : { ...change, onlyIn: own.name };
}
