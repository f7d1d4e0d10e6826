// What a Gateway's listeners do with a request, before any rule is tried.
import { kubectl } from "../../advice/kubectl.ts";
import { socketsOf } from "../../facts/routes/attachment.ts";
import { type Entry } from "../../facts/routes/entries.ts";
import { listenerFor, listenersAt } from "../../facts/routes/tables.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { socketFor } from "../../replay/routes/gateway.ts";
import type { Request } from "../../replay/routes/model.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { asFarAsProven, blocks, type Fault, type Unknown } from "../fault.ts";
import { type Step } from "../leg.ts";
import { whyListenerFails, whyUnserved } from "./unserved.ts";
import { answering } from "./wording.ts";

/** Any other proxy lets every request through to its rules. */
export function atListener(entry: Entry, request: Request, cluster: Snapshot): Step {
  const sockets = listenersAt(entry, request, cluster);
  const socket = listenerFor(sockets, request);
  if (entry.product !== "gateway") return { values: [entry.name] };
  const [gateway] = entry.gateways;
  const step = (fault: Fault | Unknown | undefined): Step => ({
    values: [socket ? `${entry.name}, listener ${socket.listener.name}` : entry.name],
    objects: entry.gateways,
    faults: [fault && asFarAsProven(fault, cluster)],
  });
  const unserved = gateway && whyUnserved(gateway, cluster);
  if (!gateway || unserved) return step(unserved);
  const refused = (because: string, remedy: string): Fault =>
    blocks("addresses", { because, remedy, kubectl: [kubectl("get", gateway, "-o", "yaml")] });
  if (sockets.length === 0) {
    const ports = unique(
      socketsOf(gateway, cluster).map(({ listener }) => `${String(listener.port)} (${listener.protocol})`),
    );
    return step(
      refused(
        `${entry.name} has no listener on port ${request.port}, only on ${listed(ports) || "none"}`,
        "Dial a port that it has, or add a listener.",
      ),
    );
  }
  if (!socket) {
    const hosts = listed(unique(sockets.flatMap(({ listener }) => listener.hostname ?? [])));
    const fault = refused(
      `the listeners of ${entry.name} on port ${request.port} are only for ${hosts}`,
      "Correct the host, or add a listener for it.",
    );
    return step(answering(request.isTLS ? 0 : 404, fault));
  }
  const { name, protocol, port } = socket.listener;
  // A load balancer that changes the port may also have ended the TLS.
  if (protocol === (request.isTLS ? "HTTP" : "HTTPS") && port === request.port) {
    return step({
      ...refused(
        `listener ${name} of ${entry.name} speaks ${protocol} on port ${port}`,
        `Dial ${protocol.toLowerCase()}://.`,
      ),
      isInferred: true,
    });
  }
  const ofHost = socketFor(sockets, request.host);
  if (protocol === "HTTPS" && ofHost !== socket) {
    const because = `the connection is for listener ${name} of ${entry.name}, and the header Host is not`;
    return step(
      answering(ofHost ? 421 : 404, {
        ...refused(because, "Put the same host in the URL and in the header."),
        isInferred: true,
      }),
    );
  }
  return step(whyListenerFails(socket, cluster));
}
