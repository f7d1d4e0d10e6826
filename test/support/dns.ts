import { configMap, endpoint, pod, service, slice } from "./objects.ts";

const labels = { "k8s-app": "kube-dns" };
const ports = [{ port: 53, protocol: "UDP" }];

export const dnsService = service("kube-system/kube-dns", ["10.96.0.10"], { selector: labels, ports }, { labels });

export const dnsPod = (options = {}, container = "coredns") =>
  pod("kube-system/coredns-1", ["10.244.0.53"], {
    labels,
    spec: { containers: [{ name: container, ports: [{ containerPort: 53, protocol: "UDP" }] }] },
    ...options,
  });

export const dnsSlice = (ready = true) =>
  slice("kube-system/kube-dns", [endpoint("10.244.0.53", "coredns-1", { ready })], { ports });

export const runningDNS = [dnsService, dnsPod(), dnsSlice()];

export const kubeletSettings = (clusterDNS = "10.96.0.10", domain = "cluster.local") =>
  configMap("kube-system/kubelet-config", { kubelet: `clusterDNS: [${clusterDNS}]\nclusterDomain: ${domain}` });

export const KUBERNETES = "kubernetes cluster.local in-addr.arpa {\npods insecure\nfallthrough in-addr.arpa\n}";
export const FORWARD = "forward . /etc/resolv.conf";

export const corefile = (Corefile, files = {}) => configMap("kube-system/coredns", { Corefile, ...files });

/** A server for all names, with these plugins. */
export const server = (...plugins) => `.:53 {\n${plugins.join("\n")}\n}\n`;
