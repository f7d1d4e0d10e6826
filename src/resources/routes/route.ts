import type { SlimObject } from "../resource.ts";

/** An Ingress, a Gateway or a route of any kind, as far as it tells which requests it may take. */
export interface Route extends SlimObject {
  readonly namespace: string;
  /** The hosts that it names. One that starts with `*.` is a wildcard. */
  readonly hosts: readonly string[];
  /** The IPs and host names at which its status says that it is served. */
  readonly addresses: readonly string[];
  /** Set if its hosts or addresses could not be read. */
  readonly isMalformed?: boolean;
  /** Only a Gateway has these. */
  readonly listenerPorts?: readonly number[];
}
