import type { IP } from "../../address/ip.ts";
import type { Service } from "../../resources/core/service.ts";

/** Why a server gives no address for a name. */
export type Miss =
  | { readonly type: "no record" }
  | { readonly type: "no Service"; readonly namespace: string; readonly name: string }
  | { readonly type: "no endpoint"; readonly service: Service; readonly hostname?: string }
  | { readonly type: "alias of an IP" | "alias loop"; readonly service: Service }
  /** The clause follows "the Corefile". */
  | { readonly type: "Corefile"; readonly clause: string };

/** NODATA is an answer without an error and without an address. */
export type Rcode = "NXDOMAIN" | "NODATA" | "SERVFAIL" | "REFUSED";

export type Outcome =
  | { readonly type: "addresses"; readonly ips: readonly IP[] }
  /** `isStub` is set if the server is one for that zone, rather than the one that gets all other names. */
  | { readonly type: "forwarded"; readonly isStub: boolean }
  | { readonly type: "none"; readonly rcode: Rcode; readonly miss: Miss }
  | { readonly type: "unknown"; readonly because: string };

/** What a server says to the A and AAAA queries for one name. */
export type Reply = Outcome & {
  /** The name at the end of any rewrites and CNAMEs. */
  readonly name: string;
  /** The Service whose record was looked at last. */
  readonly service?: Service;
  /** The ExternalName Services on the way. */
  readonly aliases?: readonly Service[];
};

export function none(name: string, rcode: Rcode, miss: Miss = { type: "no record" }): Reply {
  return { type: "none", name, rcode, miss, service: "service" in miss ? miss.service : undefined };
}

export function unknown(name: string, because: string, service?: Service): Reply {
  return { type: "unknown", name, because, service };
}
