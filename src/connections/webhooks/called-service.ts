// What keeps the apiserver from using a Service at all, before it sends any packet.
import { kubectl } from "../../advice/kubectl.ts";
import type { APIServer } from "../../facts/apiservers.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { APIService } from "../../resources/webhooks/api-service.ts";
import type { CalledPort } from "../../resources/webhooks/call.ts";
import { quotedMessage } from "../../util/words.ts";
import { blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { portsAsked, slipAt } from "../service/dialled-port.ts";

const rule = "webhook-unreachable";

export function absentService(to: CalledPort): Fault {
  return blocks("addresses", {
    rule,
    because: `Service ${qualifiedName(to)} does not exist`,
    remedy:
      "Install its software again, or correct the Service's name. If the software was removed for good, delete the object that still calls it.",
    restsOn: { absenceOf: Service, what: `Service ${qualifiedName(to)}, which the apiserver calls` },
  });
}

/** An ExternalName Service needs no port, as the apiserver dials that name at the port of the call. */
export function absentPort(service: Service, number: number, cluster: Snapshot): Fault | undefined {
  if (isExternalName(service) || service.ports.length === 0) return undefined;
  if (portsAsked({ service, entrance: "ClusterIP" }, { number }).length > 0) return undefined;
  return blocks("addresses", {
    rule,
    because: slipAt(service, { number }, cluster).because,
    remedy: `Have the webhook or APIService name the Service's own port, or add TCP port ${number} to the Service.`,
    kubectl: [kubectl("get", service, "-o", "yaml")],
  });
}

/** The apiserver finds a Service's address in the object itself, and asks no DNS server. */
export function unusableType(service: Service, { dials }: APIServer): Fault | Unknown | undefined {
  const name = `Service ${qualifiedName(service)}`;
  if (isExternalName(service) && dials === "endpoints") {
    return blocks("addresses", {
      rule,
      because: `${name} is an ExternalName, and with --enable-aggregator-routing the apiserver dials only endpoints`,
      remedy: "Give the Service endpoints or, for a webhook, name the host in clientConfig.url.",
    });
  }
  if (!isHeadless(service) || dials === "endpoints") return undefined;
  const remedy = "Have it call a Service with a ClusterIP, whose name is in the pods' certificate.";
  if (dials)
    return blocks("addresses", {
      rule,
      because: `${name} is headless, and the apiserver dials only a ClusterIP`,
      remedy,
    });
  const because = `${name} is headless, which works only if the apiserver has --enable-aggregator-routing, and its flags are unseen`;
  return { ...undecided("addresses", because), rule, remedy: `See whether its calls fail. ${remedy}` };
}

/** The apiserver's own word on an APIService, as a clause. Undefined if it has given none. */
export function reportedAvailability({ available }: APIService): string | undefined {
  if (!available) return undefined;
  const { status, reason, message } = available;
  const why = status === "True" ? "" : `${reason ? ` (${reason})` : ""}${message ? `: ${quotedMessage(message)}` : ""}`;
  return `the apiserver reports Available=${status}${why}`;
}
