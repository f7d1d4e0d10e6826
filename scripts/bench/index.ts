// npm run bench [-- NAME [NODES [ROWS]]]: runs one benchmark, or all of them. docs/reference/performance.md has the
// method. ROWS is a regular expression, which picks rows of `commands` by their titles.
import { cpus } from "node:os";
import { benchCommands, benchPolicies, benchRoutes } from "./commands.ts";
import { benchContexts } from "./contexts.ts";
import { benchCosts } from "./costs.ts";
import { benchFiles } from "./files.ts";
import { benchNetworks } from "./networks.ts";
import { benchNodeRules } from "./node-rules.ts";
import { benchReports } from "./reports.ts";
import { benchWatch } from "./watch.ts";

const BENCHMARKS: Record<string, (nodeCount?: number, titles?: RegExp) => Promise<void>> = {
  commands: benchCommands,
  policies: benchPolicies,
  routes: benchRoutes,
  costs: benchCosts,
  watch: benchWatch,
  networks: benchNetworks,
  "node-rules": benchNodeRules,
  contexts: benchContexts,
  files: benchFiles,
  reports: benchReports,
};

const [wanted, nodeCount, rows] = process.argv.slice(2);
const chosen = Object.entries(BENCHMARKS).filter(([name]) => name === (wanted ?? name));
if (chosen.length === 0 || !/^[1-9]\d*$/.test(nodeCount ?? "1") || (rows !== undefined && wanted !== "commands")) {
  console.error(`Usage: npm run bench [-- ${Object.keys(BENCHMARKS).join("|")} [NODES]]`);
  console.error("       npm run bench -- commands NODES ROWS");
  process.exit(2);
}
console.log(`Node ${process.versions.node}; ${cpus().length} cores of ${cpus()[0]?.model ?? ""}`);
const titles = rows === undefined ? undefined : new RegExp(rows);
for (const [, run] of chosen) await run(nodeCount === undefined ? undefined : Number(nodeCount), titles);
