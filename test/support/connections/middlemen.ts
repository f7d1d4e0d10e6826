// Gateways, proxies and an identity provider to put between a client and a real apiserver. They all listen on loopback
// and reach only test servers.
import { createSign, generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { buffer, text } from "node:stream/consumers";

/** Starts the server and gives its port. The server stops when the workspace closes. */
async function listen(workspace, server) {
  const sockets = new Set();
  server.on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await once(server.listen(0, "127.0.0.1"), "listening");
  workspace.onClose(async () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return server.address().port;
}

const createServer = (tls, handler) => (tls ? https.createServer(tls, handler) : http.createServer(handler));

/**
 * Starts a gateway to the apiserver and gives its port. With `token`, the gateway logs in on the client's behalf.
 * `meddle` is called with each request and a function that fetches the real answer. It returns the answer to send, or
 * nothing if it has dealt with the response itself.
 */
export function gateway(plane, { tls, prefix = "", token, meddle = (_, real) => real() } = {}) {
  const agent = new https.Agent({ keepAlive: true, ca: readFileSync(plane.certificate) });
  plane.workspace.onClose(async () => agent.destroy());
  const handler = async (request, response) => {
    const url = new URL(request.url, plane.server);
    if (!url.pathname.startsWith(prefix)) return response.writeHead(404).end();
    const real = async (changedHeaders = {}) => {
      const headers = {
        ...request.headers,
        host: "127.0.0.1",
        ...(token && { authorization: `Bearer ${token}` }),
        ...changedHeaders,
      };
      const path = url.pathname.slice(prefix.length) + url.search;
      const [answer] = await once(
        https.request(plane.server + path, { agent, headers, method: request.method }).end(),
        "response",
      );
      return { status: answer.statusCode, headers: answer.headers, body: await buffer(answer) };
    };
    const answer = await meddle({ url, headers: request.headers, response }, real);
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
  };
  return listen(plane.workspace, createServer(tls, handler));
}

/** Connects a proxy's client to the server, after sending it the proxy's own reply. */
function tunnel(client, port, proxyReply, host = "127.0.0.1") {
  const upstream = net.connect(port, host, () => {
    client.write(proxyReply);
    client.pipe(upstream).pipe(client);
  });
  upstream.on("error", () => client.destroy());
  client.on("close", () => upstream.destroy());
}

/** An HTTP proxy that sends every request to `upstream`, and calls `onUse` with the host that was asked for. */
export function httpProxy(workspace, onUse, { tls, login, upstream = "127.0.0.1" } = {}) {
  const server = createServer(tls, (request, response) => {
    const { host, port, pathname, search } = new URL(request.url);
    onUse(host);
    const target = { host: upstream, port, path: pathname + search, headers: request.headers };
    http.get(target, (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)));
  });
  server.on("connect", (request, client) => {
    if (login && request.headers["proxy-authorization"] !== `Basic ${btoa(login)}`)
      return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    onUse(request.url);
    tunnel(client, Number(request.url.split(":").at(-1)), "HTTP/1.1 200 OK\r\n\r\n", upstream);
  });
  return listen(workspace, server);
}

/** A SOCKS 5 proxy that sends every connection to loopback, and calls `onUse` with the host name that was asked for. */
export function socksProxy(workspace, onUse) {
  const server = net.createServer((client) => {
    client.once("data", () => {
      client.write(Buffer.from([5, 0]));
      client.once("data", (request) => {
        const port = request.readUInt16BE(request.length - 2);
        onUse(`${request.subarray(5, -2)}:${port}`);
        tunnel(client, port, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      });
    });
  });
  return listen(workspace, server);
}

/** An OpenID provider whose refresh tokens work once, as Dex's do. A refresh token is `USER/SERIAL`. */
export async function identityProvider(workspace, tls) {
  const { publicKey, privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const spent = new Set();
  const idToken = (sub, lifeSeconds) => {
    const claims = { iss: url, aud: "kubectl", sub, exp: Math.floor(Date.now() / 1000) + lifeSeconds };
    const signed = [{ alg: "RS256" }, claims]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    return `${signed}.${createSign("sha256").update(signed).sign(privateKey, "base64url")}`;
  };
  const server = createServer(tls, async (request, response) => {
    const reply = (body) => response.setHeader("Content-Type", "application/json").end(JSON.stringify(body));
    if (request.url === "/keys") return reply({ keys: [publicKey.export({ format: "jwk" })] });
    if (request.url !== "/token")
      return reply({ issuer: url, jwks_uri: `${url}/keys`, token_endpoint: `${url}/token` });
    const used = new URLSearchParams(await text(request)).get("refresh_token");
    if (spent.has(used)) return response.writeHead(400).end();
    spent.add(used);
    reply({ access_token: "unused", refresh_token: `${used}+`, id_token: idToken(used.split("/")[0], 3600) });
  });
  const url = `https://127.0.0.1:${await listen(workspace, server)}`;
  return { url, idToken };
}
