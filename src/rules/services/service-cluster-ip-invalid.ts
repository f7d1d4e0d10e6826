import { sameAddress, texts } from "../../address/ip.ts";
import { recreateDamagedService } from "../../advice/remedies.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { Service, serviceAddresses } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { quoted } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { clusterIPEvidence } from "../wording/evidence.ts";

export const serviceClusterIPInvalid = rule({
  id: "service-cluster-ip-invalid",
  subject: Service,
  summary: "A ClusterIP is unparsable, or clusterIP is not the first of clusterIPs.",
  docs: {
    fires:
      "An entry of `spec.clusterIPs` is no IP, or `spec.clusterIP` is not its first entry. The apiserver refuses " +
      "both, so they appear only in edited or damaged data.",
    severity: "Error.",
    quietOn: "Headless Services, and Services from before dual stack that have only `clusterIP`.",
    fix: "If the live object shows the same, recreate the Service.",
  },
  compares: ["ClusterIPs"],
  check(service) {
    const fault = unparsable(service) ?? mismatch(service);
    if (!fault) return;
    return {
      severity: "error",
      field: fault.field,
      reported: fault.reported,
      computed: [],
      message: `${qualifiedName(service)} ${fault.problem}. The apiserver refuses this, so the data was edited or damaged.`,
      ...recreateDamagedService(service),
      evidence: [clusterIPEvidence(service)],
    };
  },
});

interface Fault {
  readonly field: string;
  readonly reported: string[];
  readonly problem: string;
}

function unparsable(service: Service): Fault | undefined {
  const addresses = serviceAddresses(service);
  const bad = isHeadless(service) ? undefined : addresses.find((address) => !address.ip);
  const field = service.clusterIPs.length > 0 ? "spec.clusterIPs" : "spec.clusterIP";
  return (
    bad && { field, reported: texts(addresses), problem: `has the ClusterIP ${quoted(bad.text)}, which is not an IP` }
  );
}

function mismatch({ clusterIP, clusterIPs: [first] }: Service): Fault | undefined {
  if (!first || (clusterIP && sameAddress(clusterIP, first))) return undefined;
  const problem = `has a clusterIP that is not the first of its clusterIPs, ${quoted(first.text)}`;
  return { field: "spec.clusterIP", reported: clusterIP ? [clusterIP.text] : [], problem };
}
