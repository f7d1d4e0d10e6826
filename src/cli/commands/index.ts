import type { Command } from "../args/command.ts";
import { all } from "./all.ts";
import { diff } from "./diff.ts";
import { explain } from "./explain.ts";
import { ip } from "./ip.ts";
import { nodes } from "./nodes.ts";
import { pods } from "./pods.ts";
import { policies } from "./policies.ts";
import { pools } from "./pools.ts";
import { preflight } from "./preflight.ts";
import { ranges } from "./ranges.ts";
import { routes } from "./routes.ts";
import { rules } from "./rules.ts";
import { services } from "./services.ts";
import { snapshot } from "./snapshot.ts";
import { trace } from "./trace.ts";
import { version } from "./version.ts";

/** Every command, in the order in which help lists them. */
export const COMMANDS: readonly Command[] = [
  trace,
  pods,
  nodes,
  services,
  pools,
  policies,
  routes,
  all,
  explain,
  ip,
  ranges,
  preflight,
  snapshot,
  diff,
  rules,
  version,
];
