import type { Resource, SlimObject } from "./resource.ts";

/** The most objects of one kind that are read. Kubernetes is built for 150,000 pods. */
export const MAX_OBJECTS = 1_000_000;

/** How a source turns an API object into a slim one. */
export type Decoder = (resource: Resource, raw: unknown) => SlimObject;

export const decode: Decoder = (resource, raw) => resource.decode(raw);

export interface KeepingDecoder<T> {
  readonly decoder: Decoder;
  readonly keptOf: (object: SlimObject) => T | undefined;
}

/** Decodes as usual, and keeps something more of each raw object for as long as the slim one is in use. */
export function alsoKeeping<T>(
  take: (resource: Resource, raw: unknown, object: SlimObject) => T | undefined,
): KeepingDecoder<T> {
  const kept = new WeakMap<SlimObject, T>();
  return {
    decoder(resource, raw) {
      const object = resource.decode(raw);
      const extra = take(resource, raw, object);
      if (extra !== undefined) kept.set(object, extra);
      return object;
    },
    keptOf: (object) => kept.get(object),
  };
}
