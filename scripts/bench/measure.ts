import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";

export interface Cost {
  readonly wallSeconds: number;
  readonly cpuSeconds?: number;
  readonly peakMB?: number;
  /** The CPU time of the apiserver and etcd. */
  readonly serverSeconds?: number;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? NaN;
}

/** Runs a command under GNU time, with its output going to a file. CPU time is user plus system. */
export async function measure(
  argv: readonly string[],
  env: NodeJS.ProcessEnv,
  outputPath: string,
  inputPath: string = "/dev/null",
): Promise<Cost> {
  const input = openSync(inputPath, "r");
  const [output, timesPath] = [openSync(outputPath, "w"), `${outputPath}.time`];
  const child = spawn("/usr/bin/time", ["-f", "%e %U %S %M", "-o", timesPath, ...argv], {
    env,
    stdio: [input, output, "inherit"],
  });
  await once(child, "close");
  closeSync(input);
  closeSync(output);
  if (child.exitCode !== 0) throw new Error(`${argv.join(" ")} exited with ${String(child.exitCode)}`);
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

/** Prints each one's medians. Taking turns spreads the machine's noise over all of them. */
export async function compare(contenders: readonly Contender[]): Promise<void> {
  const results = contenders.map((contender) => ({ ...contender, costs: [] as Cost[] }));
  while (results.some(({ costs, rounds }) => costs.length < rounds)) {
    for (const { run, costs, rounds } of results) if (costs.length < rounds) costs.push(await run());
  }
  const rows = results.map(({ name, costs }): [string, object] => {
    const typical = (figure: keyof Cost): number | string =>
      Number(median(costs.map((cost) => cost[figure] ?? NaN)).toPrecision(3)) || "-";
    return [
      name,
      {
        runs: costs.length,
        "wall s": typical("wallSeconds"),
        "CPU s": typical("cpuSeconds"),
        "peak MB": typical("peakMB"),
        "server CPU s": typical("serverSeconds"),
      },
    ];
  });
  console.table(Object.fromEntries(rows));
}

export async function timed(work: () => Promise<unknown>): Promise<Cost> {
  const start = performance.now();
  await work();
  return { wallSeconds: (performance.now() - start) / 1000 };
}
