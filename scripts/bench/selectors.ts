import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../test/cluster/tools.ts";
import { Workspace } from "../../test/cluster/workspace.ts";
import { OVERLAPS, overlappingServices } from "../../test/support/overlapping-services.ts";
import { compare, type Contender, measure } from "./measure.ts";

const ROUNDS = 3;
const SERVICE_COUNT = 800;
const PODS_PER_NODE = 30;

/** Many Services over the same pods, beside one Service over them. */
export async function benchSelectors(nodeCount: number = 400): Promise<void> {
  const podCount = nodeCount * PODS_PER_NODE;
  console.log(`Selectors: all -f FILE, with ${podCount} pods`);
  const workspace = new Workspace();
  try {
    const output = workspace.path("output");
    const contender = (overlap: keyof typeof OVERLAPS, serviceCount: number, slices: boolean): Contender => {
      const name = `${serviceCount} with ${overlap}, ${slices ? "empty" : "no"} slices`;
      const path = workspace.path(`${name}.json`);
      const items = overlappingServices({ overlap, serviceCount, podCount, slices });
      writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      const argv = [
        join(PROJECT_ROOT, "bin", "kubectl-network-inspect"),
        "all",
        "-f",
        path,
        "--grace=0",
        "--fail-on=never",
      ];
      // Every other Service targets a port that the pods do not declare, which is an info.
      const errors = slices ? `${serviceCount} errors?, ` : "";
      const result = new RegExp(`inspected: ${errors}${Math.ceil(serviceCount / 2)} info\\.`);
      const run: Contender["run"] = async () => {
        const cost = await measure(argv, { PATH: process.env.PATH }, output);
        if (!result.test(readFileSync(output, "utf8"))) throw new Error(`wrong report on ${name}`);
        return cost;
      };
      return { name, rounds: ROUNDS, run };
    };
    const overlaps = Object.keys(OVERLAPS) as (keyof typeof OVERLAPS)[];
    await compare(
      [false, true].flatMap((slices) => [
        contender("equal selectors", 1, slices),
        ...overlaps.map((overlap) => contender(overlap, SERVICE_COUNT, slices)),
      ]),
    );
  } finally {
    await workspace.close();
  }
}
