// npm run bench [-- NAME [NODES]]: runs one benchmark, or all of them. docs/reference/performance.md has the method.
import { cpus } from "node:os";
import { benchContexts } from "./contexts.ts";
import { benchFiles } from "./files.ts";
import { benchNetworks } from "./networks.ts";
import { benchReports } from "./reports.ts";
import { benchScale } from "./scale.ts";
import { benchSelectors } from "./selectors.ts";
import { benchStartUp } from "./start-up.ts";
import { benchWatch } from "./watch.ts";

const BENCHMARKS = {
  scale: benchScale,
  watch: benchWatch,
  networks: benchNetworks,
  contexts: benchContexts,
  files: benchFiles,
  selectors: benchSelectors,
  reports: benchReports,
  "start-up": benchStartUp,
};

const [wanted, nodeCount] = process.argv.slice(2);
const chosen = Object.entries(BENCHMARKS).filter(([name]) => name === (wanted ?? name));
if (chosen.length === 0 || !/^[1-9]\d*$/.test(nodeCount ?? "1")) {
  console.error(`Usage: npm run bench [-- ${Object.keys(BENCHMARKS).join("|")} [NODES]]`);
  process.exit(2);
}
console.log(`Node ${process.versions.node}; ${cpus().length} cores of ${cpus()[0]?.model ?? ""}`);
for (const [, run] of chosen) await run(nodeCount === undefined ? undefined : Number(nodeCount));
