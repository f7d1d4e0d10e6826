import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { Registry } from "prom-client";
import { formatMetrics, isUp, type Measured } from "../../output/formats/prometheus.ts";
import { plainReason } from "../../sources/system-error.ts";
import { Problem } from "../../util/problem.ts";
import type { ListenAddress } from "../args/values.ts";

export interface MetricsServer {
  readonly url: string;
  close(): void;
}

export async function serveMetrics(
  { text, host, port }: ListenAddress,
  measure: () => Measured,
): Promise<MetricsServer> {
  const server = createServer((request, response) => void answer(request.url?.split("?")[0], measure(), response));
  try {
    await once(server.listen(port, host), "listening");
  } catch (error) {
    throw new Problem(`cannot listen on ${text}: ${plainReason(error)}`, "Choose another --metrics-address.");
  }
  const bound = server.address() as AddressInfo;
  return {
    url: `http://${bound.family === "IPv6" ? `[${bound.address}]` : bound.address}:${bound.port}/metrics`,
    close: () => server.close().closeAllConnections(),
  };
}

async function answer(path: string | undefined, measured: Measured, response: ServerResponse): Promise<void> {
  const send = (status: number, body: string, type = "text/plain"): void =>
    void response.writeHead(status, { "Content-Type": type }).end(body);
  if (path === "/metrics") send(200, await formatMetrics([measured]), Registry.PROMETHEUS_CONTENT_TYPE);
  else if (path !== "/healthz") send(404, "Only /metrics and /healthz are served.\n");
  else if (isUp(measured)) send(200, "ok\n");
  else send(503, "The findings are out of date or partial. The log says why.\n");
}
