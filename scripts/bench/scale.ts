import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import https from "node:https";
import { finished } from "node:stream/promises";
import { createGunzip } from "node:zlib";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { largeCluster, PODS_PER_NODE, SERVICES_PER_NODE } from "./large-cluster.ts";
import { compare, type Contender, type Cost, measure, timed } from "./measure.ts";
import { renewLeases } from "./writer.ts";

/** Beyond this, kubectl and the apiserver do not fit into one machine's memory together, and a round takes minutes. */
const MAX_NODES_FOR_ALL_ROWS = 2000;

/** The least that any client has to do: fetch the pods from the cache as the plugin does, and decompress them. */
async function downloadPods(plane: ControlPlane): Promise<void> {
  const headers = {
    Authorization: "Bearer admin-token",
    Accept: "application/vnd.kubernetes.protobuf",
    "Accept-Encoding": "gzip",
  };
  const options = { headers, ca: readFileSync(plane.certificate) };
  const request = https.get(`${plane.server}/api/v1/pods?resourceVersion=0`, options);
  const [response] = (await once(request, "response")) as [IncomingMessage];
  if (response.statusCode !== 200) throw new Error(`listing the pods gave ${String(response.statusCode)}`);
  await finished(response.pipe(createGunzip({ chunkSize: 1 << 20 })).resume());
}

/** The CPU time that the apiserver and etcd have used, by their own metrics. */
async function serverSeconds({ api, etcd }: ControlPlane): Promise<number> {
  const pages = [await api.request("GET", "/metrics"), await (await fetch(`${etcd.url}/metrics`)).text()];
  return pages.reduce((sum, page) => sum + Number(/^process_cpu_seconds_total (\S+)/m.exec(page)?.[1]), 0);
}

function withServerCost(plane: ControlPlane, contender: Contender): Contender {
  return {
    ...contender,
    async run() {
      const before = await serverSeconds(plane);
      const cost = await contender.run();
      return { ...cost, serverSeconds: (await serverSeconds(plane)) - before };
    },
  };
}

/** The plugin beside kubectl on a real apiserver that holds a large, healthy cluster. */
export async function benchScale(nodeCount: number = 1000): Promise<void> {
  const podCount = nodeCount * PODS_PER_NODE;
  console.log(`Scale: ${nodeCount} nodes, ${podCount} pods, ${nodeCount * SERVICES_PER_NODE} Services`);
  const hasAllRows = nodeCount <= MAX_NODES_FOR_ALL_ROWS;
  const rounds = hasAllRows ? 5 : 3;
  const plane = await ControlPlane.onLoopback({ seed: largeCluster(nodeCount) });
  try {
    const output = plane.workspace.path("output");
    const kubectl = (words: string): Promise<Cost> => {
      const [argv, { env = {} }] = plane.invocation(words.split(" "));
      return measure(argv, env, output);
    };
    const plugin = (words: string, expected = new RegExp(`^${podCount} pods.*no findings`, "s")): Contender => ({
      name: words,
      rounds,
      async run() {
        const cost = await kubectl(`network-inspect ${words}`);
        const answer = readFileSync(output, "utf8");
        if (!expected.test(answer)) throw new Error(answer);
        return cost;
      },
    });
    const contenders = [
      { name: "downloading the pods", rounds, run: () => timed(() => downloadPods(plane)) },
      plugin("pods -A"),
      plugin("all -A"),
      plugin("ip 10.128.0.2", /^10.128.0.2 is held by/),
      plugin("explain service/shop-0 -n tenant-0", /serves/),
    ];
    const slowContenders = [
      plugin("pods -A --chunk-size 500"),
      { name: "kubectl get pods -A -o json", rounds: 1, run: () => kubectl("get pods -A -o json") },
    ];
    const leases = await renewLeases(plane);
    await downloadPods(plane);
    await compare([...contenders, ...(hasAllRows ? slowContenders : [])].map((each) => withServerCost(plane, each)));
    await leases.stop();
  } finally {
    await plane.stop();
  }
}
