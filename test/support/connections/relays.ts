// Relays that a test can make fail on demand. They listen on loopback and reach only test servers.
import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";

/** Passes connections on to the apiserver. Gives the flag that sends the plugin through it, and ways to break it. */
export async function breakableRelay(plane) {
  const pairs = new Set();
  let isSilent = false;
  const server = net.createServer((client) => {
    const upstream = net.connect(new URL(plane.server).port, "127.0.0.1");
    const pair = [client, upstream];
    pairs.add(pair);
    for (const socket of pair) socket.on("error", () => {});
    client.on("close", () => upstream.destroy());
    if (!isSilent) client.pipe(upstream).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const drop = () => {
    for (const pair of pairs) for (const socket of pair) socket.destroy();
    pairs.clear();
  };
  plane.workspace.onClose(async () => (server.close(), drop()));
  return {
    flag: `--server=https://127.0.0.1:${server.address().port}`,
    drop,
    /** No connection is closed, but none passes another byte. New ones work again after `mend`. */
    silence() {
      isSilent = true;
      for (const pair of pairs) for (const socket of pair) socket.unpipe();
    },
    mend: () => (isSilent = false),
  };
}

/**
 * Passes gRPC on to etcd, and can hold back what etcd sends on its watches. The apiserver's cache then falls behind,
 * while its reads and writes go on as usual.
 */
export function laggingEtcd() {
  let released = Promise.resolve();
  let release = () => {};

  async function start(etcdURL, workspace) {
    const etcd = http2.connect(etcdURL, { peerMaxConcurrentStreams: 1000 }).on("error", () => {});
    const server = http2.createServer().on("stream", (client, headers) => {
      pass(client, etcd.request(headers), headers[":path"].endsWith("/Watch")).catch(() => client.destroy());
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    workspace.onClose(async () => (server.close(), etcd.destroy()));
    return `http://127.0.0.1:${server.address().port}`;
  }

  async function pass(client, upstream, isWatch) {
    let trailers = {};
    upstream.on("error", () => {}).on("trailers", (received) => (trailers = received));
    client.on("error", () => {}).on("close", () => upstream.close());
    client.on("wantTrailers", () => client.sendTrailers(trailers));
    client.pipe(upstream);
    const [headers] = await once(upstream, "response");
    const isWhole = "grpc-status" in headers;
    client.respond(headers, { waitForTrailers: !isWhole, endStream: isWhole });
    for await (const piece of upstream) {
      if (isWatch) await released;
      client.write(piece);
    }
    client.end();
  }

  return { start, hold: () => (released = new Promise((resolve) => (release = resolve))), release: () => release() };
}
