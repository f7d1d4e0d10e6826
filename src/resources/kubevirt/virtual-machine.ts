import type { Metadata } from "../metadata.ts";

export const DOMAIN_ANNOTATION = "kubevirt.io/domain";

/** The name of the virtual machine that a pod runs. Releases of KubeVirt record it in different places. */
export function virtualMachineOf(pod: Metadata<typeof DOMAIN_ANNOTATION>): string | undefined {
  const { labels, annotations, ownerReferences } = pod;
  if (labels["kubevirt.io"] !== "virt-launcher") return undefined;
  const owner = ownerReferences.find(({ kind }) => kind === "VirtualMachineInstance");
  return (
    owner?.name ?? annotations[DOMAIN_ANNOTATION] ?? labels["vm.kubevirt.io/name"] ?? labels["kubevirt.io/created-by"]
  );
}
