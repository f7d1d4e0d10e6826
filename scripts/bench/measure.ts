import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import fc from "fast-check";

export interface Cost {
  readonly wallSeconds: number;
  readonly cpuSeconds?: number;
  readonly peakMB?: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Runs a command under GNU time, with its output going to a file. CPU time is user plus system. */
export async function measure(
  argv: readonly string[],
  env: NodeJS.ProcessEnv,
  outputPath: string,
  { inputPath = "/dev/null", exitCode = 0 }: { readonly inputPath?: string; readonly exitCode?: number } = {},
): Promise<Cost> {
  const input = openSync(inputPath, "r");
  const [output, timesPath] = [openSync(outputPath, "w"), `${outputPath}.time`];
  const child = spawn("/usr/bin/time", ["-q", "-f", "%e %U %S %M", "-o", timesPath, ...argv], {
    env,
    stdio: [input, output, "inherit"],
  });
  await once(child, "close");
  closeSync(input);
  closeSync(output);
  if (child.exitCode !== exitCode) throw new Error(`${argv.join(" ")} exited with ${String(child.exitCode)}`);
  const [wallSeconds = NaN, user = NaN, system = NaN, peakKiB = NaN] = readFileSync(timesPath, "utf8")
    .split(" ")
    .map(Number);
  return { wallSeconds, cpuSeconds: user + system, peakMB: (peakKiB * 1024) / 1e6 };
}

export interface Contender {
  readonly name: string;
  readonly rounds: number;
  readonly run: () => Promise<Cost>;
}

/**
 * Gives each one's medians, by its name. Taking turns spreads the machine's noise over all of them. The order changes
 * with each round, because an apiserver collects its garbage after every few lists, which would always hit the same one.
 */
export async function medianCosts(contenders: readonly Contender[]): Promise<Map<string, Cost>> {
  const results = contenders.map((contender) => ({ ...contender, costs: [] as Cost[] }));
  const numRuns = Math.max(...contenders.map(({ rounds }) => rounds));
  const orders = fc.sample(fc.shuffledSubarray(results, { minLength: results.length }), { seed: 1, numRuns });
  for (const { run, costs, rounds } of orders.flat()) if (costs.length < rounds) costs.push(await run());
  return new Map(
    results.map(({ name, costs }) => {
      const typical = (figure: keyof Cost): number => median(costs.map((cost) => cost[figure] ?? NaN));
      return [
        name,
        { wallSeconds: typical("wallSeconds"), cpuSeconds: typical("cpuSeconds"), peakMB: typical("peakMB") },
      ];
    }),
  );
}

export function rounded(figure: number = NaN): number | string {
  return Number(figure.toPrecision(3)) || "-";
}

/** Prints those medians. */
export async function compare(contenders: readonly Contender[]): Promise<void> {
  const rows = [...(await medianCosts(contenders))].map(([name, cost]): [string, object] => [
    name,
    { "wall s": rounded(cost.wallSeconds), "CPU s": rounded(cost.cpuSeconds), "peak MB": rounded(cost.peakMB) },
  ]);
  console.table(Object.fromEntries(rows));
}

export async function timed(work: () => Promise<unknown>): Promise<Cost> {
  const start = performance.now();
  await work();
  return { wallSeconds: (performance.now() - start) / 1000 };
}
