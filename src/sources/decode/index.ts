import type { ClusterObject, Kind } from "../../model/objects.ts";
import { quoted } from "../../util/words.ts";
import { decodeIPAddress, decodeNetwork, decodeServiceCIDR } from "./allocation.ts";
import { decodeConfigMap } from "./config-map.ts";
import { decodeEvent } from "./event.ts";
import { isRecord, ShapeError } from "./fields.ts";
import { decodeNode } from "./node.ts";
import { decodePod } from "./pod.ts";
import { decodeEndpointSlice, decodeService } from "./service.ts";

const DECODERS: Readonly<Record<Kind, (raw: unknown) => ClusterObject>> = {
  Pod: decodePod,
  Node: decodeNode,
  Service: decodeService,
  EndpointSlice: decodeEndpointSlice,
  IPAddress: decodeIPAddress,
  ServiceCIDR: decodeServiceCIDR,
  ConfigMap: decodeConfigMap,
  Event: decodeEvent,
  Network: decodeNetwork,
};

/** Of one kind. Kubernetes is built for 150,000 pods. */
export const MAX_OBJECTS = 1_000_000;

export type Decoder = typeof decode;

/** Checks an API object and cuts it down to the fields in use. Live and file input both enter here. */
export function decode(kind: Kind, raw: unknown): ClusterObject {
  try {
    return DECODERS[kind](raw);
  } catch (error) {
    if (!(error instanceof ShapeError)) throw error;
    const { namespace, name } = isRecord(raw) && isRecord(raw.metadata) ? raw.metadata : {};
    const fullName = [namespace, name].filter((piece) => typeof piece === "string").join("/");
    throw new ShapeError(
      `in ${typeof name === "string" ? `${kind} ${quoted(fullName)}` : `a ${kind}`}, ${error.message}`,
    );
  }
}

export interface KeepingDecoder<T> {
  readonly decoder: Decoder;
  readonly keptOf: (object: ClusterObject) => T | undefined;
}

/** Decodes as usual, and keeps something more of each raw object for as long as the slim one is in use. */
export function alsoKeeping<T>(take: (raw: unknown, object: ClusterObject) => T | undefined): KeepingDecoder<T> {
  const kept = new WeakMap<ClusterObject, T>();
  return {
    decoder(kind, raw) {
      const object = decode(kind, raw);
      const extra = take(raw, object);
      if (extra !== undefined) kept.set(object, extra);
      return object;
    },
    keptOf: (object) => kept.get(object),
  };
}
