import { join } from "node:path";
import type { ControlPlane } from "./control-plane.ts";
import { IMAGE } from "./node/image.ts";
import { condaEnvironment } from "./tools.ts";

const COREDNS_RELEASE = "1.8.4";
export const DNS_ADDRESS = "10.96.0.10";
/** The `kubeletSettings` of a node whose pods use the cluster's DNS. */
export const WITH_CLUSTER_DNS = { clusterDNS: [DNS_ADDRESS], clusterDomain: "cluster.local" };

const namespace = "kube-system";
const labels = { "k8s-app": "kube-dns" };
const PORTS = [
  { name: "dns", port: 53, protocol: "UDP" },
  { name: "dns-tcp", port: 53, protocol: "TCP" },
];

/** There is no upstream. The second block stands in for one, and says at once that a name does not exist. */
const COREFILE = `.:53 {
    errors
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        kubeconfig /kubeconfig admin
        pods insecure
        fallthrough in-addr.arpa ip6.arpa
    }
    forward . 127.0.0.1:5353
}
.:5353 {
    bind 127.0.0.1
    template ANY ANY {
        rcode NXDOMAIN
    }
}
`;

/** The image has no CoreDNS, so the pod mounts the program and its credentials from the machine. */
function podSpec({ kubeconfig, certificate }: ControlPlane, program: string, nodeName: string): object {
  const files = [
    { name: "program", path: program, mountPath: "/coredns" },
    { name: "kubeconfig", path: kubeconfig, mountPath: "/kubeconfig" },
    { name: "certificate", path: certificate, mountPath: certificate },
  ];
  const container = {
    name: "coredns",
    image: IMAGE,
    command: ["/coredns"],
    args: ["-conf", "/etc/coredns/Corefile"],
    ports: PORTS.map(({ name, port, protocol }) => ({ name, containerPort: port, protocol })),
    readinessProbe: { httpGet: { path: "/ready", port: 8181 }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: [
      { name: "config-volume", mountPath: "/etc/coredns" },
      ...files.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
    ],
  };
  return {
    nodeName,
    dnsPolicy: "Default",
    terminationGracePeriodSeconds: 1,
    containers: [container],
    volumes: [
      { name: "config-volume", configMap: { name: "coredns" } },
      ...files.map(({ name, path }) => ({ name, hostPath: { path } })),
    ],
  };
}

export async function coreDNSProgram(): Promise<string> {
  return join(await condaEnvironment(`coredns-${COREDNS_RELEASE}`, [`coredns=${COREDNS_RELEASE}`]), "bin", "coredns");
}

/** Runs the real CoreDNS under kubeadm's names. The node needs `startProxy`, so that its pods reach the apiserver. */
export async function startDNS(plane: ControlPlane, nodeName: string): Promise<void> {
  const spec = podSpec(plane, await coreDNSProgram(), nodeName);
  await plane.create(
    {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: "coredns", namespace },
      data: { Corefile: COREFILE },
    },
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "kube-dns", namespace, labels },
      spec: { clusterIP: DNS_ADDRESS, selector: labels, ports: PORTS },
    },
    {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name: "coredns", namespace, labels },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
  );
  await untilRolledOut(plane);
}

export async function scaleDNS(plane: ControlPlane, replicas: number): Promise<void> {
  await plane.kubectl(["scale", "deployment/coredns", "-n", namespace, `--replicas=${replicas}`]);
  await untilRolledOut(plane);
}

async function untilRolledOut(plane: ControlPlane): Promise<void> {
  await plane.kubectl(["rollout", "status", "deployment/coredns", "-n", namespace, "--timeout=180s"]);
}

/** A DNS Service whose backend is only written down, for suites that look up no name but expect a quiet sweep. */
export async function declareDNS(plane: ControlPlane): Promise<void> {
  await plane.create(
    {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "kube-dns", namespace, labels },
      spec: { clusterIP: DNS_ADDRESS, ports: PORTS },
    },
    {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name: "kube-dns", namespace, labels: { "kubernetes.io/service-name": "kube-dns" } },
      addressType: "IPv4",
      ports: PORTS,
      endpoints: [{ addresses: ["192.0.2.253"], conditions: { ready: true } }],
    },
  );
}
