import { readFileSync, writeFileSync } from "node:fs";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { largeCluster, PODS_PER_NODE, times } from "./large-cluster.ts";
import { compare, type Contender, measure } from "./measure.ts";

const ROUNDS = 3;
const ADDRESS_COUNT = 10_000;

/** Runs on 4 and on 20 contexts. They all lead to one real apiserver, but each is read and judged by itself. */
export async function benchContexts(nodeCount: number = 100): Promise<void> {
  const podCount = nodeCount * PODS_PER_NODE;
  console.log(`Contexts: ${nodeCount} nodes and ${podCount} pods in each`);
  const plane = await ControlPlane.onLoopback({ seed: largeCluster(nodeCount) });
  try {
    const names = times(20, (n) => `cluster-${n}`);
    for (const name of names) await plane.kubectl(["config", "set-context", name, "--cluster=test", "--user=admin"]);
    const output = plane.workspace.path("output");
    const plugin = (name: string, words: readonly string[], expected: RegExp, count: number): Contender => ({
      name,
      rounds: ROUNDS,
      async run() {
        const [argv, { env = {} }] = plane.invocation(["network-inspect", ...words]);
        const cost = await measure(argv, env, output, { inputPath: plane.workspace.path("log") });
        const printed = readFileSync(output, "utf8");
        if (printed.match(expected)?.length !== count) throw new Error(printed.slice(0, 2000));
        return cost;
      },
    });
    const onContexts = (words: string, expected: RegExp): Contender[] =>
      [4, 20].map((count) => {
        const argv = [...words.split(" "), `--contexts=${names.slice(0, count).join()}`];
        return plugin(`${words}, ${count} contexts`, argv, expected, count);
      });

    // The addresses are spread over the nodes' ranges, where the first few of each range are those of pods.
    const addresses = times(ADDRESS_COUNT, (n) => `10.128.${n % 100}.${2 + Math.floor(n / 100)}`);
    const log = addresses.map((address) => `kernel: IN=eth0 SRC=${address} LEN=60 PROTO=TCP SPT=8080\n`);
    writeFileSync(plane.workspace.path("log"), log.join(""));
    await compare([
      ...onContexts("all -A", new RegExp(`^cluster-\\d+ +no findings +${podCount} pods`, "gm")),
      ...onContexts("ranges", /^cluster-\d+ +\d+ ranges/gm),
      plugin("ip, one address", ["ip", "10.128.0.2"], /is held by/g, 1),
      plugin(`ip -, ${ADDRESS_COUNT} addresses`, ["ip", "-"], /^ *10\.128\./gm, ADDRESS_COUNT),
    ]);
  } finally {
    await plane.stop();
  }
}
