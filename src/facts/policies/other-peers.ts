// The peers that are told neither by a pod's labels nor by a range: nodes, names, and the backends of a Service.
import type { Snapshot } from "../../model/snapshot.ts";
import type { Condition, Party } from "../../replay/policy/model.ts";
import { anyOf, labelsOf, type Match, matches, type Selector, selectorText } from "../../replay/policy/selector.ts";
import { type Endpoint, EndpointSlice, sliceLabelsOf } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { type Named, qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { allSlicesOf } from "../services/slices.ts";

export function nodesWith(selector: Selector, cluster: Snapshot): Condition {
  return {
    aspect: "entity",
    text: selector.type === "all" ? "all nodes" : `nodes with ${selectorText(selector)}`,
    holds({ type, node }) {
      if (type !== "node") return false;
      if (node) return matches(selector, labelsOf(node.labels));
      return selector.type === "all" || { because: cluster.gap(Node)?.reason ?? "it depends on the node's labels" };
    },
  };
}

/** An engine allows the addresses that DNS has given for these names, and any other name may have one of them too. */
export function namesAmong(written: readonly string[], isListed: (name: string) => boolean): Condition {
  const text = listed(written);
  const doubt = { because: `a rule lists the DNS names ${text}, and no object shows which addresses those have` };
  return {
    aspect: "name",
    text: `the names ${text}`,
    holds: ({ type, name }) => type === "outside" && ((name !== undefined && isListed(name)) || doubt),
  };
}

/** Whether the party is an endpoint of the Service, ready or not, that passes the test. */
export function isEndpointOf(
  service: Required<Named>,
  party: Party,
  cluster: Snapshot,
  test: (endpoint: Endpoint) => Match = () => true,
): Match {
  const endpoints = allSlicesOf(service, cluster).flatMap((slice) => slice.endpoints);
  const lead = `it depends on the endpoints of Service ${qualifiedName(service)}`;
  const gap = cluster.gap(EndpointSlice, service.namespace, sliceLabelsOf(service.name));
  if (gap) return { because: `${lead}, and ${gap.reason}` };
  const { ip } = party;
  if (ip) return anyOf(endpoints, (endpoint) => endpoint.address.ip?.text === ip.text && test(endpoint));
  const mayBeIt = ({ podName }: Endpoint): boolean => podName === undefined || party.type !== "outside";
  return endpoints.some(mayBeIt) && { because: `${lead}, and the address is unknown` };
}
