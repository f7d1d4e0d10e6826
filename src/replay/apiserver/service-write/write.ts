import type { ServiceSpec } from "../../../model/service-spec.ts";
import { isExternalName, panicsOnHeadlessConversion } from "../service-families.ts";
import {
  trimmedToSingleStack,
  withAllocatedValues,
  withDefaults,
  withListInStep,
  withoutLeftovers,
} from "./carry-over.ts";
import { heldIPs, withClusterIPs, withNodePorts } from "./claims.ts";
import { isUnbound, withFamilies } from "./families.ts";
import { isHeadless, Panic, RECREATE, type Server, validatesFirst } from "./terms.ts";
import { checkChange, checkSpec } from "./validation.ts";

const PANIC_EFFECT = "Nothing changes, and kubectl reports INTERNAL_ERROR";

/** What the apiserver stores when it is sent this spec, as a new Service or in place of `old`. Throws a Refusal. */
export function stored(sent: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  const validated = (spec: ServiceSpec): ServiceSpec => {
    if (old) checkChange(spec, old, server);
    checkSpec(spec, server);
    return spec;
  };
  const tidied = (spec: ServiceSpec): ServiceSpec => (old ? withoutLeftovers(spec, old, server) : spec);

  let spec = withDefaults(sent, server);
  spec = withListInStep(old ? withAllocatedValues(spec, old, server) : spec, old);
  if (validatesFirst(server)) spec = validated(trimmedToSingleStack(tidied(spec), old, server));
  if (old) {
    checkPanics(spec, old, server);
    // That the ClusterIP cannot change says more than a refusal of its family or range, which would come first.
    const clusterIPs = spec.clusterIPs?.slice(0, 1).concat(old.clusterIPs?.slice(1) ?? []);
    checkChange({ ...old, type: spec.type, clusterIPs, externalTrafficPolicy: undefined }, old, server);
  }
  return validated(tidied(withNodePorts(withClusterIPs(withFamilies(spec, old, server), old, server), old, server)));
}

function checkPanics(spec: ServiceSpec, old: ServiceSpec, server: Server): void {
  if (
    isHeadless(old) &&
    old.ipFamilies?.length === 2 &&
    isExternalName(spec) &&
    panicsOnHeadlessConversion(server.release)
  ) {
    throw new Panic(
      `this release panics when a headless Service with two families becomes ExternalName. ${PANIC_EFFECT}`,
      "First make it SingleStack with the command below, then apply the manifest. Deleting the Service and applying it again works too.",
    );
  }
  // Seen on 1.34.3: before it validates, the apiserver asks an allocator that it lacks for the second family's IP.
  const mayAskInVain =
    !validatesFirst(server) &&
    server.families.length === 1 &&
    heldIPs(old).length === 1 &&
    isUnbound(spec) &&
    !isExternalName(spec);
  if (
    mayAskInVain &&
    withFamilies(spec, old, server).ipFamilies?.some((family, index) => index === 1 && family !== server.families[0])
  ) {
    throw new Panic(
      `a Service with a ClusterIP cannot become headless. Asked for that without a selector and with two families, a single-stack apiserver panics. ${PANIC_EFFECT}`,
      `To make it headless, ${RECREATE}.`,
    );
  }
}
