import { page } from "./connections/fake-server.ts";

const answer = (name, learnt) => ({
  apiVersion: "network-inspect/v1",
  kind: "KubeletAnswer",
  metadata: { name },
  ...learnt,
});

/** What a snapshot keeps of a kubelet that has told everything. */
export function kubelet(name, nodeIP = [], { clusterDNS = ["10.96.0.10"], ...flags } = {}) {
  return answer(name, {
    isReached: true,
    flags: { readFrom: "command line", nodeIP, cloudProvider: "none", ...flags },
    config: { clusterDNS },
  });
}

export const unreachedKubelet = (name, connectionError) => answer(name, { connectionError });
export const forbiddenKubelet = (name) => answer(name, { gap: { code: "forbidden", reason: "no nodes/proxy" } });
export const unprofiledKubelet = (name) =>
  answer(name, {
    isReached: true,
    flagsGap: { code: "not-applicable", reason: "profiling is off" },
    config: { clusterDNS: ["10.96.0.10"] },
  });

export const noRouteTo = (ip) => `dial tcp ${ip}:10250: connect: no route to host`;

export const sending =
  (text, status = 200, headers = {}) =>
  (_, response) =>
    response.writeHead(status, headers).end(text);

export const sendingStatus = (code, message) => sending(JSON.stringify({ kind: "Status", message, code }), code);

/** A fake server's routes for these objects, and for a kubelet on each node. `pagesOf` replaces some of its pages. */
export function routesWithKubelets(objects, pagesOf = () => ({})) {
  const ofKind = (kind) => objects.filter((object) => object.kind === kind);
  const listing = (kind) => () => page(kind, ofKind(kind));
  const routes = {
    "/api/v1/nodes": listing("Node"),
    "/api/v1/pods": listing("Pod"),
    "/api/v1/namespaces/default/pods": listing("Pod"),
    "/api/v1/services": listing("Service"),
    "/api/v1/namespaces/default/services": listing("Service"),
    "/api/v1/events": listing("Event"),
    "/api/v1/namespaces/kube-system/pods": () => page("Pod", []),
  };
  for (const { metadata } of ofKind("Node")) {
    const pages = {
      "/healthz": sending("ok"),
      "/debug/pprof/cmdline": sending("/usr/bin/kubelet"),
      "/configz": () => ({ kubeletconfig: { clusterDNS: ["10.96.0.10"] } }),
      ...pagesOf(metadata.name),
    };
    for (const [path, route] of Object.entries(pages)) routes[`/api/v1/nodes/${metadata.name}/proxy${path}`] = route;
  }
  return routes;
}
