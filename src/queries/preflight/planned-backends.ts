import { distance } from "fastest-levenshtein";
import { whyNoBackend } from "../../connections/service/no-backend.ts";
import type { Forwarding } from "../../facts/services/forwarding.ts";
import { wouldSelect } from "../../facts/services/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import type { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { quoted } from "../../util/words.ts";

/** A selector that is further than this from a workload's labels is no typo of them. */
const MAX_TYPO_LETTERS = 3;

/** Whether the same manifests bring pods that the Service would select. */
export function isPlanned(service: Service, planned: readonly PlacedWorkload[]): boolean {
  return planned.some((workload) => wouldSelect(service, workload));
}

/** Why a port that today's pods leave empty would stay so, once the workloads of the same manifests have their pods. */
export function whyStillEmpty(
  forwarding: Forwarding,
  service: Service,
  planned: readonly PlacedWorkload[],
  cluster: Snapshot,
): string | undefined {
  const today = whyNoBackend(forwarding, service, cluster);
  const selected = planned.filter((workload) => wouldSelect(service, workload));
  if (selected.length === 0) {
    if (today.effect !== "blocks") return undefined;
    return (today.link === "selector" ? misspeltSelector(service, planned) : undefined) ?? today.because;
  }
  // A new revision of a workload can change its labels and ports, but not the families that the CNI gives it.
  return today.isOfFamily ? today.because : missingPortName(forwarding, selected);
}

function missingPortName({ port }: Forwarding, selected: readonly PlacedWorkload[]): string | undefined {
  const name = port?.targetName;
  if (name === undefined || selected.some(({ portNames }) => portNames.includes(name))) return undefined;
  return `neither today's pods nor those of the manifests have a port named ${quoted(name)}`;
}

function misspeltSelector(
  { namespace, selector = {} }: Service,
  planned: readonly PlacedWorkload[],
): string | undefined {
  const wanted = labelTexts(selector).join();
  const candidates = planned
    .filter((workload) => workload.namespace === namespace)
    .map((workload) => {
      const labels = Object.keys(selector).map((key) => `${key}=${workload.podLabels[key] ?? ""}`);
      return { workload, found: labels.join(), letters: distance(wanted, labels.join()) };
    });
  const [nearest] = candidates.sort((a, b) => a.letters - b.letters);
  if (!nearest || nearest.letters > MAX_TYPO_LETTERS) return undefined;
  const { kind, name } = nearest.workload;
  return `its selector ${wanted} matches no pod; ${kind}/${name} of the manifests has ${nearest.found}`;
}
