import { once } from "node:events";
import { createServer } from "node:http";
import { WebSocketServer } from "ws";
import { cli, useScratch } from "../cli.ts";

export const page = (kind, items, token) => ({ kind: `${kind}List`, metadata: { continue: token }, items });

const USUAL_ROUTES = {
  "/version": () => ({ gitVersion: "v1.34.3" }),
  "/api/v1/namespaces/default": () => ({ metadata: { name: "default" } }),
};

/** Every apiserver serves the lists of the core group. */
function emptyList(path) {
  const kind = { nodes: "Node", pods: "Pod", services: "Service", events: "Event" }[
    /^\/api\/v1\/(?:namespaces\/[^/]+\/)?(\w+)$/.exec(path)?.[1]
  ];
  return kind && (() => page(kind, []));
}

/**
 * A stand-in for faults that a real apiserver does not produce on demand. Gives a function that runs the plugin
 * against routes, each of which returns a JSON body or answers for itself. Other lists of the core group are empty,
 * other paths are 404, and `exec` gets the WebSocket and the URL of each command.
 */
export function useFakeServer() {
  const scratch = useScratch();
  return async (routes, argv, options) => {
    const requests = [];
    const server = createServer((request, response) => {
      const url = new URL(request.url, "http://localhost");
      requests.push({ method: request.method, url, headers: request.headers });
      const route = { ...USUAL_ROUTES, ...routes }[url.pathname] ?? emptyList(url.pathname);
      if (!route) return response.writeHead(404).end();
      const body = route(url.searchParams, response);
      if (body && body !== response) response.end(JSON.stringify(body));
    }).listen(0, "127.0.0.1");
    const execs = new WebSocketServer({ server }).on("connection", (socket, { url }) =>
      routes.exec(socket, new URL(url, "http://localhost")),
    );
    await once(server, "listening");
    const kubeconfig = scratch("kubeconfig", {
      "current-context": "fake",
      contexts: [{ name: "fake", context: { cluster: "fake", user: "fake" } }],
      clusters: [{ name: "fake", cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
      users: [{ name: "fake", user: { token: "secret" } }],
    });
    try {
      return { ...(await cli([...argv, "--kubeconfig", kubeconfig], options)), requests };
    } finally {
      for (const socket of execs.clients) socket.terminate();
      server.close().closeAllConnections();
    }
  };
}
