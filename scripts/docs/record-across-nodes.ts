// Records the snapshot of docs/guides/across-nodes.md, from the test cluster. Needs what the tests of nodes need.
import { writeFileSync } from "node:fs";
import { startDNS, WITH_CLUSTER_DNS } from "../../test/cluster/dns.ts";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { KUBE_PROXY_AGENT, startAgent } from "../../test/cluster/node/agent-pod.ts";
import { CLUSTER_RANGE } from "../../test/cluster/node/config.ts";
import { IMAGE } from "../../test/cluster/node/image.ts";
import { shell } from "../../test/cluster/node/sandbox.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { deployment } from "../../test/cluster/workloads.ts";

/** A VPN client on n1 claims all private addresses that start with 10. */
const START_VPN = `
  ip tuntap add tun0 mode tun
  ip link set tun0 up
  ip route add 10.0.0.0/8 dev tun0`;

const cluster = await startFullCluster();
try {
  const { plane } = cluster;
  const addNode = (name: string, number: number): ReturnType<typeof cluster.addNode> =>
    cluster.addNode({ name, number, cni: ["IPv4"], kubeletSettings: WITH_CLUSTER_DNS });
  const n1 = await addNode("n1", 11);
  const n2 = await addNode("n2", 12);
  for (const node of [n1, n2]) await node.startProxy();
  await startAgent(plane, [n1, n2], KUBE_PROXY_AGENT);
  await startDNS(plane, "n1");

  const server = {
    name: "app",
    image: IMAGE,
    command: ["busybox", "httpd", "-f", "-p", "8080"],
    ports: [{ containerPort: 8080 }],
  };
  await plane.create(
    deployment("checkout", 1, { nodeName: "n1" }),
    deployment("payments", 1, { nodeName: "n2", containers: [server] }),
  );
  await plane.kubectl(["expose", "deployment/payments", "--port=80", "--target-port=8080"]);
  await plane.kubectl(["wait", "--for=condition=Available", "--timeout=180s", "deployments", "--all"]);
  const trace = ["trace", "deploy/checkout", "payments:80"];
  await waitFor("the Service's rules", async () => (await plane.plugin([...trace, "--exec"])).code === 0);

  await n1.shell(START_VPN);
  const snapshot = ["network-inspect", "snapshot", "-A", "--exec", `--cluster-cidr=${CLUSTER_RANGE}`];
  writeFileSync("examples/across-nodes.json", await plane.kubectl(snapshot));

  // A probe cannot be saved, so the guide's examples of it are copied from here.
  console.log((await plane.plugin(trace)).stdout);
  await n1.shell("ip link delete tun0");
  console.log((await plane.plugin([...trace, "--exec", "--probe"])).stdout);
  await shell(cluster.enterNetwork, "iptables -A FORWARD -s 10.244.0.0/16 -d 10.244.0.0/16 -j DROP");
  console.log((await plane.plugin([...trace, "--exec", "--probe"])).stdout);
} finally {
  await cluster.stop();
}
