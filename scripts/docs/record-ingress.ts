// Records the snapshot of docs/guides/site-gives-503.md, from the test cluster with Traefik. Needs what the tests of nodes need.
import { writeFileSync } from "node:fs";
import { startDNS, WITH_CLUSTER_DNS } from "../../test/cluster/dns.ts";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { GATEWAY_GROUP } from "../../test/cluster/gateway-api.ts";
import { KUBE_PROXY_AGENT, startAgent } from "../../test/cluster/node/agent-pod.ts";
import { CLUSTER_RANGE } from "../../test/cluster/node/config.ts";
import { IMAGE } from "../../test/cluster/node/image.ts";
import { shell } from "../../test/cluster/node/sandbox.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { ENTRY_POINTS, LOAD_BALANCER_ADDRESS, Traefik } from "../../test/cluster/traefik.ts";
import { deployment } from "../../test/cluster/workloads.ts";

/** The snapshot is dated past every grace period, so that its findings are not merely settling. */
const AGEING_MS = 600_000;
const SERVE = "busybox mkdir /pages; echo hello >/pages/index.html; exec busybox httpd -f -h /pages -p 8080";

/** The guide quotes these answers, so nothing is recorded unless the real Traefik gives them. */
const ANSWERS = {
  "http://shop.example.com/": "200",
  "http://shop.example.com/checkout": "503",
  "http://admin.example.com/": "404",
  "http://api.example.com/": "200",
};

/** A Deployment, and a Service that leads to its port `http`. */
function app(name: string, replicas: number, portName: string = "http"): object[] {
  const ports = [{ name: portName, containerPort: 8080 }];
  const container = { name: "app", image: IMAGE, command: ["sh", "-ec", SERVE], ports };
  const spec = { selector: { app: name }, ports: [{ port: 80, targetPort: "http" }] };
  return [
    deployment(name, replicas, { nodeName: "n2", containers: [container] }),
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec },
  ];
}

function ingress(name: string, backends: Record<string, [string, number]>): object {
  const paths = Object.entries(backends).map(([path, [name, number]]) => {
    return { path, pathType: "Prefix", backend: { service: { name, port: { number } } } };
  });
  const spec = { ingressClassName: "traefik", rules: [{ host: `${name}.example.com`, http: { paths } }] };
  return { apiVersion: "networking.k8s.io/v1", kind: "Ingress", metadata: { name }, spec };
}

function ofGatewayAPI(kind: string, name: string, spec: object): object {
  return { apiVersion: `${GATEWAY_GROUP}/v1`, kind, metadata: { name }, spec };
}

const OBJECTS = [
  ...app("storefront", 2),
  // The first fault: a new release has renamed the container's port.
  ...app("checkout", 2, "web"),
  ...app("admin", 1),
  ...app("api", 1),
  ...app("api-next", 1),
  ingress("shop", { "/": ["storefront", 80], "/checkout": ["checkout", 80] }),
  // The second fault: this is the port of the pod, and not of the Service.
  ingress("admin", { "/": ["admin", 8080] }),
  ofGatewayAPI("Gateway", "public", {
    gatewayClassName: "traefik",
    listeners: [{ name: "web", protocol: "HTTP", port: ENTRY_POINTS.web.containerPort }],
  }),
  ofGatewayAPI("HTTPRoute", "api", {
    parentRefs: [{ name: "public" }],
    hostnames: ["api.example.com"],
    rules: [
      { matches: [{ headers: [{ name: "X-Version", value: "next" }] }], backendRefs: [{ name: "api-next", port: 80 }] },
      {
        backendRefs: [
          { name: "api", port: 80, weight: 9 },
          { name: "api-next", port: 80, weight: 1 },
        ],
      },
    ],
  }),
];

const cluster = await startFullCluster();
try {
  const { plane } = cluster;
  const addNode = (name: string, number: number): ReturnType<typeof cluster.addNode> =>
    cluster.addNode({
      name,
      number,
      cni: ["IPv4", "IPv6"],
      kubeletFlags: [`--node-ip=192.0.2.${number},2001:db8::${number}`],
      kubeletSettings: WITH_CLUSTER_DNS,
    });
  const n1 = await addNode("n1", 11);
  const n2 = await addNode("n2", 12);
  for (const node of [n1, n2]) await node.startProxy();
  await startAgent(plane, [n1, n2], KUBE_PROXY_AGENT);
  await startDNS(plane, "n1");

  const traefik = new Traefik(cluster, n1);
  await traefik.install();
  await plane.kubectl(["create", "namespace", "shop"]);
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items: OBJECTS });
  await plane.kubectl(["create", "-n", "shop", "-f", "-"], { input });
  await plane.kubectl(["wait", "--for=condition=Available", "--timeout=180s", "deployments", "--all", "-n", "shop"]);
  // Traefik's Helm chart sets this.
  await traefik.start(["--providers.kubernetesingress.allowEmptyServices=true"]);

  const request = 'curl --disable --silent --output /dev/null --write-out "%{http_code}" --connect-to "::$1:" "$2"';
  for (const [url, code] of Object.entries(ANSWERS)) {
    const isAnswered = async (): Promise<boolean> =>
      (await shell(cluster.enterNetwork, request, LOAD_BALANCER_ADDRESS, url)) === code;
    await waitFor(`${url} to give ${code}`, isAnswered);
  }
  const flags = [`--cluster-cidr=${CLUSTER_RANGE}`, `--as-of=${new Date(Date.now() + AGEING_MS).toISOString()}`];
  writeFileSync("examples/ingress.json", await plane.kubectl(["network-inspect", "snapshot", "-A", ...flags]));
} finally {
  await cluster.stop();
}
