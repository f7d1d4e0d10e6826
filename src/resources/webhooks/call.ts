import { number, requiredText } from "../shapes/scalars.ts";
import { optional } from "../shapes/modifiers.ts";
import type { Value } from "../shapes/shape.ts";
import { object } from "../shapes/structures.ts";

const HTTPS_PORT = 443;

/** The port of a Service at which the apiserver calls a webhook or an aggregated API. */
export interface CalledPort {
  readonly namespace: string;
  readonly name: string;
  readonly port: number;
}

export const serviceReference = optional(object({ namespace: requiredText, name: requiredText, port: number }));

export function calledPort(written: Value<typeof serviceReference>): CalledPort | undefined {
  return written && { namespace: written.namespace, name: written.name, port: written.port ?? HTTPS_PORT };
}
