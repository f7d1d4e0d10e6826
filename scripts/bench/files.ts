import { once } from "node:events";
import { createWriteStream, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { formatYAML } from "../../src/output/formats/yaml.ts";
import { PROJECT_ROOT } from "../../test/cluster/tools.ts";
import { Workspace } from "../../test/cluster/workspace.ts";
import { largeCluster, PODS_PER_NODE } from "./large-cluster.ts";
import { compare, type Contender, measure } from "./measure.ts";

const ROUNDS = 3;

/** The pods of a large cluster, laid out as `kubectl get pods -A` does. */
async function writePods(path: string, nodeCount: number, format: "json" | "yaml"): Promise<void> {
  const file = createWriteStream(path);
  const isJSON = format === "json";
  file.write(isJSON ? '{\n    "apiVersion": "v1",\n    "items": [' : "apiVersion: v1\nitems:\n");
  let separator = "\n";
  for (const { metadata, ...object } of largeCluster(nodeCount)) {
    if (object.kind !== "Pod") continue;
    const pod = { ...object, metadata: { ...metadata, managedFields: undefined } };
    const text = isJSON
      ? separator + JSON.stringify(pod, undefined, 4).replace(/^/gm, " ".repeat(8))
      : formatYAML([pod]);
    separator = ",\n";
    if (!file.write(text)) await once(file, "drain");
  }
  await once(file.end(isJSON ? '\n    ],\n    "kind": "List"\n}\n' : "kind: List\n"), "close");
}

/** Reading a large file, beside jq, and how the time grows with the file. */
export async function benchFiles(nodeCount: number = 1000): Promise<void> {
  console.log("Files: pods -f FILE");
  const workspace = new Workspace();
  try {
    const [output, env] = [workspace.path("output"), { PATH: process.env.PATH }];
    const contenders: Contender[] = [];
    for (const [format, scale] of [
      ["json", 0.1],
      ["json", 1],
      ["json", 10],
      ["yaml", 0.1],
      ["yaml", 1],
    ] as const) {
      const [path, podCount] = [workspace.path(`${scale}.${format}`), nodeCount * scale * PODS_PER_NODE];
      await writePods(path, nodeCount * scale, format);
      const name = `${podCount} pods, ${(statSync(path).size / 1e6).toFixed(0)} MB of ${format}`;
      const run: Contender["run"] = async () => {
        const cost = await measure(
          [join(PROJECT_ROOT, "bin", "kubectl-network-inspect"), "pods", "-f", path],
          env,
          output,
        );
        if (!readFileSync(output, "utf8").startsWith(`${podCount} pods inspected: no findings`))
          throw new Error(`wrong report on ${name}`);
        return cost;
      };
      contenders.push({ name, rounds: ROUNDS, run });
      if (format === "json" && scale === 1)
        contenders.push({
          name: "jq empty, on the same",
          rounds: ROUNDS,
          run: () => measure(["jq", "empty", path], env, output),
        });
    }
    await compare(contenders);
  } finally {
    await workspace.close();
  }
}
