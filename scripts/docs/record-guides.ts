// Records the snapshots that the guides show, from the test cluster. Needs what the kubelet tests need.
import { rmSync, writeFileSync } from "node:fs";
import { startDNS, WITH_CLUSTER_DNS } from "../../test/cluster/dns.ts";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { CLUSTER_RANGE } from "../../test/cluster/node/config.ts";
import { IMAGE } from "../../test/cluster/node/image.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { deployment, sleeper, untilReady } from "../../test/cluster/workloads.ts";

/** The snapshots are dated past every grace period, so that their findings are not merely settling. */
const AGEING_MS = 600_000;

const cluster = await startFullCluster();
try {
  const { plane } = cluster;
  const record = async (name: string, scope: string = "-A", ...further: string[]): Promise<void> => {
    await waitFor("the endpoints", async () => {
      return (
        (await plane.plugin(["services", scope, "--grace=0", "--rule=service-endpoint-stale,service-endpoint-missing"]))
          .code === 0
      );
    });
    const flags = [
      scope,
      ...further,
      `--cluster-cidr=${CLUSTER_RANGE}`,
      `--as-of=${new Date(Date.now() + AGEING_MS).toISOString()}`,
    ];
    writeFileSync(`examples/${name}.json`, await plane.kubectl(["network-inspect", "snapshot", ...flags]));
  };
  const start = async (name: string, on: string, app: string, spec: object = {}): Promise<void> => {
    await plane.create(sleeper(name, on, spec, { labels: { app } }));
    await untilReady(plane, name);
  };
  const deploy = async (namespace: string, name: string, container: object = {}): Promise<void> => {
    const manifest = deployment(name, 2, { nodeName: "n2", containers: [{ name: "app", image: IMAGE, ...container }] });
    await plane.kubectl(["create", "-n", namespace, "-f", "-"], { input: JSON.stringify(manifest) });
  };
  const server = { command: ["busybox", "httpd", "-f", "-p", "8080"], ports: [{ containerPort: 8080 }] };

  // n1 has yet to be converted: its kubelet and its CNI know only IPv4.
  const n1 = await cluster.addNode({ name: "n1", number: 11, cni: ["IPv4"], kubeletSettings: WITH_CLUSTER_DNS });
  const n2 = await cluster.addNode({
    name: "n2",
    number: 12,
    cni: ["IPv4", "IPv6"],
    kubeletFlags: ["--node-ip=192.0.2.12,2001:db8::12"],
    kubeletSettings: WITH_CLUSTER_DNS,
  });
  await plane.kubectl(["create", "service", "clusterip", "web", "--tcp=80:8080"]);
  await start("web-a", "n1", "web");
  await start("web-b", "n2", "web");
  await start("web-c", "n2", "web");
  await start("agent", "n2", "agent", { hostNetwork: true });

  // A client to trace from, and a healthy Service in another namespace. They come later, so the pods above get the first IPs.
  await n2.startProxy();
  await startDNS(plane, "n2");
  await plane.kubectl(["create", "namespace", "pay"]);
  await deploy("default", "checkout");
  await deploy("pay", "payments", server);
  await plane.kubectl(["expose", "deployment/payments", "-n", "pay", "--port=80", "--target-port=8080"]);
  await plane.kubectl(["wait", "--for=condition=Available", "--timeout=180s", "deployments", "--all", "-A"]);

  // No engine runs in this cluster, so the snapshot is told of one. The second policy has the Service's port.
  const fromCheckout = {
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": "default" } },
    podSelector: { matchLabels: { app: "checkout" } },
  };
  const policy = (name: string, spec: object): object => ({
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata: { name, namespace: "pay" },
    spec,
  });
  await plane.create(policy("default-deny", { podSelector: {} }));
  await plane.create(
    policy("allow-checkout", {
      podSelector: { matchLabels: { app: "payments" } },
      ingress: [{ from: [fromCheckout], ports: [{ port: 80 }] }],
    }),
  );
  await record("policies", "-A", "--enforcer=kubernetes");
  await plane.kubectl(["delete", "networkpolicies", "--all", "-n", "pay"]);

  await plane.kubectl(["patch", "service", "web", "-p", '{"spec":{"ipFamilyPolicy":"PreferDualStack"}}']);
  await record("dual-stack");

  await plane.kubectl(["patch", "service", "web", "-p", '{"spec":{"ipFamilyPolicy":"SingleStack"}}']);
  rmSync(`${n1.directory}/ipam`, { recursive: true });
  await start("cache", "n1", "cache");
  await record("timeouts");

  await cluster.addNode({
    name: "n3",
    number: 13,
    cni: ["IPv4", "IPv6"],
    kubeletFlags: ["--cloud-provider=external", "--node-ip=192.0.2.13"],
    kubeletSettings: WITH_CLUSTER_DNS,
  });
  await record("cloud-provider");

  // A shop whose three Services have one fault each: a selector, a target port and a readiness probe.
  const shop = (...args: string[]): Promise<string> => plane.kubectl([...args, "--namespace=shop"]);
  await plane.kubectl(["create", "namespace", "shop"]);
  await deploy("shop", "checkout", server);
  await deploy("shop", "cart", server);
  await deploy("shop", "search", { ...server, readinessProbe: { tcpSocket: { port: 8081 } } });
  await shop("expose", "deployment/checkout", "--port=80", "--target-port=8080", "--selector=app=check-out");
  await shop("expose", "deployment/cart", "--port=80", "--target-port=80");
  await shop("expose", "deployment/search", "--port=80", "--target-port=8080");
  await waitFor("the shop's pods", async () => {
    const running = await shop("get", "pods", "--field-selector=status.phase=Running", "-o", "name");
    return running.trim().split("\n").length === 6;
  });
  await shop("wait", "--for=condition=Ready", "pods", "-l", "app!=search");
  await record("shop", "--namespace=shop");
} finally {
  await cluster.stop();
}
