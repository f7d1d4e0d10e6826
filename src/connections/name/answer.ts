import type { IP } from "../../address/ip.ts";
import type { Service } from "../../resources/core/service.ts";
import type { Fault, Unknown } from "../fault.ts";

export type Answer =
  | {
      readonly type: "addresses";
      /** The full name that answered, without its last dot. */
      readonly name: string;
      readonly ips: readonly IP[];
      /** Whose record it is, after any CNAME. */
      readonly service?: Service;
    }
  /** It goes to a server outside the cluster, whose answer is unseen. */
  | { readonly type: "outside"; readonly name: string }
  | { readonly type: "failure"; readonly fault: Fault | Unknown };

export interface Resolution {
  readonly answer: Answer;
  /** Set if some resolvers give that answer, and others none. */
  readonly doubt?: Unknown;
  /** The name servers that the pod asks, as far as known. Empty if /etc/hosts answers or the node's resolver is used. */
  readonly servers: readonly IP[];
  readonly source: "hosts file" | "cluster DNS" | "other server";
  /** The full names, in order. */
  readonly tried: readonly string[];
  /** The ExternalName Services on the way. */
  readonly aliases: readonly Service[];
  /** The Service whose record was looked at. The answer can depend on its endpoints. */
  readonly service?: Service;
  /** Set if it rests on an assumed domain, clusterDNS or Corefile, or on what servers outside the cluster do not have. */
  readonly isInferred: boolean;
}

export function failure(fault: Fault | Unknown): Answer {
  return { type: "failure", fault };
}
