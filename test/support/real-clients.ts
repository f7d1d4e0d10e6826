// Makes connections from inside the test cluster's own namespaces, with a real resolver.
import { join } from "node:path";
import { must } from "../cluster/processes.ts";
import { successes } from "./traffic.ts";
import { PROGRAMS } from "./trace-cluster.ts";

/** Gives the output of the client program, from each place that `from` stands for. */
async function runAt({ plane, nodes, enterNetwork, programs, pods }, from, program, input) {
  const [type, ...path] = from.split("/");
  if (type === "outside") return must([...enterNetwork, join(programs, program)], { input });
  if (type === "node") {
    const node = nodes.find(({ name }) => name === path[0]);
    return node.shell('printf %s "$2" | "$1"', join(programs, program), input);
  }
  const [namespace, name] = path;
  const isClient = ({ metadata }) =>
    metadata.namespace === namespace && (type === "pod" ? metadata.name : metadata.labels?.app) === name;
  const inside = ({ metadata }) =>
    plane.kubectl(["exec", "-i", "-n", namespace, metadata.name, "--", `${PROGRAMS}/${program}`], { input });
  return (await Promise.all(pods.filter(isClient).map(inside))).join("");
}

/**
 * Makes all the connections at once, with the resolver of one C library. For each, it gives whether "all", "some" or
 * "none" of the tries `connected`, and as `seen` the successes and failures at each address.
 */
export async function dial(cluster, library, connections) {
  const linesFrom = (client) =>
    connections.flatMap(({ from, hosts, port, protocol }, id) =>
      from === client ? hosts.map((host) => `${id} ${host} ${port} ${protocol}\n`) : [],
    );
  const clients = [...new Set(connections.map(({ from }) => from))];
  const outputs = await Promise.all(
    clients.map((client) => runAt(cluster, client, `dial-${library}`, linesFrom(client).join(""))),
  );
  const rows = outputs
    .join("")
    .trim()
    .split("\n")
    .map((line) => line.split(" "));
  const connected = successes(rows.map(([id, , good, bad]) => `${id} ${good} ${bad}`).join("\n"));
  return connections.map((_, index) => ({
    connected: connected.get(String(index)),
    seen: rows
      .filter(([id]) => id === String(index))
      .map(([, address, good, bad]) => (address === "-" ? "no address" : `${address} ${good} ok ${bad} failed`))
      .join(", "),
  }));
}
