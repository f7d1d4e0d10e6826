import type { ServiceSpec } from "../../../resources/core/service-spec.ts";
import { isExternalName, panicsOnHeadlessConversion } from "../service-families.ts";
import {
  trimmedToSingleStack,
  withAllocatedValues,
  withClusterIPsSynced,
  withDefaults,
  withoutTypeFields,
} from "./carry-over.ts";
import { heldIPs, withClusterIPs, withNodePorts } from "./claims.ts";
import { isHeadlessWithoutSelector, withFamilies } from "./families.ts";
import { Panic, RECREATE } from "./refusal.ts";
import { type Server, validatesFirst } from "./server.ts";
import { isHeadless } from "./spec.ts";
import { checkChange, checkSpec } from "./validation/index.ts";

const PANIC_EFFECT = "Nothing changes, and kubectl reports INTERNAL_ERROR";

/** What the apiserver stores when it is sent this spec, as a new Service or in place of `old`. Throws a Refusal. */
export function stored(sent: ServiceSpec, old: ServiceSpec | undefined, server: Server): ServiceSpec {
  const validated = (spec: ServiceSpec): ServiceSpec => {
    if (old) checkChange(spec, old, server);
    checkSpec(spec, server);
    return spec;
  };
  const tidied = (spec: ServiceSpec): ServiceSpec => (old ? withoutTypeFields(spec, old, server) : spec);

  let spec = withDefaults(sent, server);
  if (old) spec = withAllocatedValues(spec, old, server);
  spec = withClusterIPsSynced(spec, old);
  if (validatesFirst(server)) spec = validated(trimmedToSingleStack(tidied(spec), old, server));
  if (old) {
    checkPanics(spec, old, server);
    checkPrimaryIPUnchanged(spec, old, server);
  }
  spec = withFamilies(spec, old, server);
  spec = withClusterIPs(spec, old, server);
  spec = withNodePorts(spec, old, server);
  return validated(tidied(spec));
}

/**
 * The apiserver would first complain of the new IP's family or range. This is checked ahead of that, because it helps
 * the user more to hear that the ClusterIP cannot change at all.
 */
function checkPrimaryIPUnchanged(spec: ServiceSpec, old: ServiceSpec, server: Server): void {
  const clusterIPs = spec.clusterIPs?.slice(0, 1).concat(old.clusterIPs?.slice(1) ?? []);
  checkChange({ ...old, type: spec.type, clusterIPs, externalTrafficPolicy: undefined }, old, server);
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
  const mayUseMissingAllocator =
    !validatesFirst(server) &&
    server.families.length === 1 &&
    heldIPs(old).length === 1 &&
    isHeadlessWithoutSelector(spec) &&
    !isExternalName(spec);
  if (
    mayUseMissingAllocator &&
    withFamilies(spec, old, server).ipFamilies?.some((family, index) => index === 1 && family !== server.families[0])
  ) {
    throw new Panic(
      `a Service with a ClusterIP cannot become headless. Asked for that without a selector and with two families, a single-stack apiserver panics. ${PANIC_EFFECT}`,
      `To make it headless, ${RECREATE}.`,
    );
  }
}
