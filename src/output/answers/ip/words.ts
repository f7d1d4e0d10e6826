import type { PortUse, Tenure } from "../../../queries/ip/types.ts";
import { formatTime } from "../../../util/time.ts";

/** For example, "port 80/TCP (http) -> 8080", or "port 8080/TCP (http) of container app". */
export function portText({ port, protocol, name, container, target }: PortUse): string {
  const parts = [
    `port ${port}/${protocol}`,
    name && `(${name})`,
    target && `-> ${target}`,
    container && `of container ${container}`,
  ];
  return parts.filter(Boolean).join(" ");
}

export function tenureText({ since, isExact, until }: Tenure): string {
  const start = `since ${formatTime(since)}${isExact ? "" : " or later"}`;
  return until === undefined ? start : `${start}, until ${formatTime(until)}`;
}
