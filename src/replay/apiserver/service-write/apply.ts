import type { ServiceManifest } from "../../../resources/core/service-manifest.ts";
import type { ServiceSpec } from "../../../resources/core/service-spec.ts";
import type { StoredService } from "../../../resources/core/stored-service.ts";
import { checkAddresses } from "./validation/addresses.ts";
import { checkDocument } from "./decoding/document.ts";
import { applied, appliedAnnotations } from "./merge.ts";
import { checkMetadata, checkTopologyAnnotations } from "./validation/metadata.ts";
import { checkStatedNodePorts } from "./validation/ports.ts";
import { checkRouting } from "./validation/routing.ts";
import type { Server } from "./server.ts";
import { writeWarnings } from "./validation/warnings.ts";
import { stored } from "./write.ts";

/** Replays `kubectl apply` of one manifest. Gives the spec that the apiserver stores, or throws a Refusal. */
export function applyManifest(
  manifest: ServiceManifest,
  live: StoredService | undefined,
  server: Server,
): { after: ServiceSpec; warnings: string[] } {
  const kubectlWarnings = checkDocument(manifest, live, server);
  checkMetadata(manifest, live, server);
  checkRouting(manifest.stated, server);
  checkStatedNodePorts(manifest.spec);

  const spec = stored(applied(manifest.spec, live), live?.spec, server);
  const annotations = appliedAnnotations(manifest, live);
  checkAddresses({ spec, annotations }, live, server);
  checkTopologyAnnotations(annotations, server);
  const warnings = writeWarnings({ spec, annotations }, manifest.stated, server);
  return { after: spec, warnings: [...kubectlWarnings, ...warnings] };
}
