import { AnyPool } from "../../resources/pool.ts";
import { reportCommand } from "../report-command.ts";

export const pools = reportCommand({
  name: "pools",
  aliases: ["pool"],
  summary: "Check the ranges that CNIs and load balancers hand out",
  resources: [AnyPool],
  examples: [
    ["Look for pools that are full, leak or overlap", "pools"],
    ["Fail if a range overlaps the VPN", "pools --reserved vpn=10.8.0.0/16"],
  ],
});
