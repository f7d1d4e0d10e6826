// What Ingresses, Gateways and routes of every kind have in common.
import { createHash } from "node:crypto";
import { conditionFields } from "../conditions.ts";
import type { SlimObject } from "../resource.ts";
import { lenient } from "../shapes/modifiers.ts";
import { freeText, looseText, number, text } from "../shapes/scalars.ts";
import type { Shape, Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

export interface Route extends SlimObject {
  readonly namespace: string;
  /** The hosts that it names. One that starts with `*.` is a wildcard. */
  readonly hosts: readonly string[];
  /** The IPs and host names at which its status says that it is served. */
  readonly addresses: readonly string[];
  /** Set if a part of it could not be read. */
  readonly isMalformed?: boolean;
}

/** Where a rule sends its requests, or a share of them. */
export interface BackendRef {
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** A number or a name. */
  readonly port?: number | string;
  readonly weight: number;
}

export function serviceRef(namespace: string, name: string, port: BackendRef["port"], weight: number = 1): BackendRef {
  return { group: "", kind: "Service", namespace, name, port, weight };
}

export function isServiceRef({ group, kind }: BackendRef): boolean {
  return kind === "Service" && (group === "" || group === "core");
}

export const statusConditions = lenient(
  list(
    object({
      type: text,
      status: conditionFields.status[1],
      lastTransitionTime: conditionFields.lastTransitionTime[1],
      reason: text,
      message: freeText,
      observedGeneration: number,
    }),
  ),
);

/** A controller's word on an object. */
export interface StatusCondition extends Omit<Value<typeof statusConditions>[number], "observedGeneration"> {
  /** Whether the object has been changed since the controller wrote this. */
  readonly isStale: boolean;
}

export function conditionsOf(conditions: Value<typeof statusConditions>, generation?: number): StatusCondition[] {
  return conditions.map(({ observedGeneration, ...condition }) => ({
    ...condition,
    isStale: generation !== undefined && observedGeneration !== undefined && observedGeneration !== generation,
  }));
}

const DIGEST = /^digest:[\da-f]{8}$/;

/** It is short, so that it tells values apart and yet does not give a long one away. */
export function digestOf(value: string): string {
  return `digest:${createHash("sha256").update(value).digest("hex").slice(0, 8)}`;
}

/** A value that a header or a parameter has to have can be a key, so only its digest is read and saved. */
export const digestedText: Shape<string> = { read: readDigest, save: readDigest };

function readDigest(raw: unknown): string {
  const value = looseText.read(raw) ?? "";
  return DIGEST.test(value) ? value : digestOf(value);
}

/** For hosts as an object has them before it is checked. Whatever is not plainly another host may be this one. */
export function mayBeHost(written: unknown, host: string): boolean {
  return typeof written !== "string" || written === "" || written === host || written.startsWith("*");
}
