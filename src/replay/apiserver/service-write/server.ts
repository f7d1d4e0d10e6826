import type { CIDR } from "../../../address/cidr.ts";
import type { Family } from "../../../address/ip.ts";
import type { Release } from "../../../model/release.ts";

/** Everything about an apiserver that decides how it answers a write of a Service. */
export interface Server {
  readonly release: Required<Release>;
  /** The families of its Service ranges, the primary one first. */
  readonly families: readonly [Family, ...Family[]];
  /** Its Service ranges, if they are known. */
  readonly ranges?: readonly CIDR[];
  /** Names what already holds a ClusterIP or a node port. Undefined means that it is free. */
  readonly holderOf: (ipOrNodePort: string) => string | undefined;
}

/** From 1.23 the apiserver fills in and allocates before it validates. Before, it validated first. */
export function validatesFirst({ release }: Server): boolean {
  return release.minor < 23;
}
