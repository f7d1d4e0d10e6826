import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { protobufList } from "../../src/sources/live/protobuf-envelope.ts";
import { message } from "../../src/resources/shapes/wire.ts";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { largeCluster, PODS_PER_NODE, SERVICES_PER_NODE } from "./large-cluster.ts";
import { compare, type Contender, measure, timed } from "./measure.ts";

const ROUNDS = 5;
/** Beyond this, kubectl and the apiserver do not fit into one machine's memory together. */
const MAX_NODES_FOR_KUBECTL = 2000;

/** The least that any client has to do: fetch the pages that the plugin fetches, and look only for the next token. */
async function downloadPages(plane: ControlPlane, resource: string): Promise<void> {
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(plane.certificate) });
  const headers = {
    Authorization: "Bearer admin-token",
    Accept: "application/vnd.kubernetes.protobuf",
    "Accept-Encoding": "gzip",
  };
  let token = "";
  do {
    const request = https.get(`${plane.server}/api/v1/${resource}?limit=500&continue=${token}`, { agent, headers });
    const [response] = (await once(request, "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`listing ${resource} gave ${String(response.statusCode)}`);
    const body = await buffer(response);
    const page = response.headers["content-encoding"] === "gzip" ? gunzipSync(body, { chunkSize: 1 << 20 }) : body;
    token = (protobufList(page, message({})).metadata as { continue?: string }).continue ?? "";
  } while (token);
  agent.destroy();
}

/** The plugin beside kubectl on a real apiserver that holds a large, healthy cluster. */
export async function benchScale(nodeCount: number = 1000): Promise<void> {
  const podCount = nodeCount * PODS_PER_NODE;
  console.log(`Scale: ${nodeCount} nodes, ${podCount} pods, ${nodeCount * SERVICES_PER_NODE} Services`);
  const plane = await ControlPlane.onLoopback({ seed: largeCluster(nodeCount) });
  try {
    const output = plane.workspace.path("output");
    const kubectl = (words: string): ReturnType<typeof measure> => {
      const [argv, { env = {} }] = plane.invocation(words.split(" "));
      return measure(argv, env, output);
    };
    const plugin = (words: string): Contender => ({
      name: words,
      rounds: ROUNDS,
      async run() {
        const cost = await kubectl(`network-inspect ${words}`);
        const summary = readFileSync(output, "utf8");
        if (!summary.startsWith(`${podCount} pods`) || !summary.includes("no findings")) throw new Error(summary);
        return cost;
      },
    });
    const download = (): Promise<unknown> => Promise.all(["pods", "nodes"].map((each) => downloadPages(plane, each)));
    await download();
    await compare([
      { name: "downloading the pages", rounds: ROUNDS, run: () => timed(download) },
      plugin("pods -A"),
      plugin("all -A"),
      {
        name: "kubectl get pods -A -o json",
        rounds: nodeCount > MAX_NODES_FOR_KUBECTL ? 0 : 1,
        run: () => kubectl("get pods -A -o json"),
      },
    ]);
  } finally {
    await plane.stop();
  }
}
