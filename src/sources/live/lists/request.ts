import type { Gap } from "../../../model/source.ts";
import { type Decoder, MAX_OBJECTS } from "../../../resources/decoder.ts";
import type { Resource, SlimObject } from "../../../resources/resource.ts";
import { leftOut } from "../malformed.ts";

export interface ListRequest {
  readonly resource: Resource;
  readonly path: string;
  readonly selectors: Readonly<Record<string, string | undefined>>;
  /** Objects in a page; 0 for all at once. */
  readonly pageSize: number;
  /** Stop after about this many objects. */
  readonly limit?: number;
  /** Objects in which none of these texts stands may be passed over. */
  readonly mentions?: readonly string[];
  /** Routes that take no request for this host may be passed over. */
  readonly forHost?: string;
  /** The first page, if that has been read. */
  readonly start?: List;
  readonly decode: Decoder;
  readonly onPage: (read: number, total?: number) => void;
  /** Called for each malformed object that the list can do without. */
  readonly onLeftOut: (resource: Resource, gap: Gap) => void;
}

export interface List {
  readonly objects: readonly SlimObject[];
  readonly resourceVersion?: string;
  /** Set if more objects follow. */
  readonly token?: string;
  /** How many objects there are in all, if more follow and the server says so. */
  readonly total?: number;
}

export function acceptHeader({ protobuf }: Resource): string {
  return `${protobuf ? "application/vnd.kubernetes.protobuf, " : ""}application/json`;
}

/** Gives nothing for a malformed object that the list can do without. `count` is the number of objects before it. */
export function decodeItem(item: unknown, count: number, request: ListRequest): SlimObject | undefined {
  const { resource, decode, onLeftOut } = request;
  if (count >= MAX_OBJECTS) throw new Error(`the list does not end within ${MAX_OBJECTS.toLocaleString("en")} objects`);
  try {
    return decode(resource, item);
  } catch (error) {
    onLeftOut(resource, leftOut(resource, error));
    return undefined;
  }
}
