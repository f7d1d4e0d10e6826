import { recreateDamagedService } from "../../advice/remedies.ts";
import { clusterIPs, familyFault } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed, quoted } from "../../util/words.ts";
import { rule } from "../rule.ts";
import { clusterIPEvidence } from "../wording/evidence.ts";

export const serviceIPFamilies = rule({
  id: "service-ip-families",
  subject: Service,
  summary: "A Service's ipFamilies disagree with its policy or its ClusterIPs.",
  docs: {
    fires:
      "`spec.ipFamilies` is set and is not the families of `spec.clusterIPs` in order, or has a length that " +
      "`spec.ipFamilyPolicy` rules out. The apiserver refuses both, so they appear only in edited or damaged data.",
    severity: "Error if the ClusterIPs disagree, otherwise warning.",
    computed: "The families of `spec.clusterIPs`.",
    quietOn:
      "A headless Service with two families, even on a single-stack cluster; PreferDualStack with one IP; IPv6 " +
      "first on an IPv4 cluster; no family fields at all.",
    fix: "If the live object shows the same, recreate the Service.",
  },
  compares: ["ClusterIPs"],
  check(service) {
    const fault = familyFault(service);
    if (!fault) return;
    const computed = clusterIPs(service).map((ip) => ip.family);
    const policy = quoted(service.ipFamilyPolicy ?? "");
    const problem = {
      "cluster-ips": `but its ClusterIPs are ${listed(computed)}`,
      malformed: "but only IPv4 and IPv6 may appear, once each",
      policy: `which its policy ${policy} rules out`,
    }[fault];
    return {
      severity: fault === "cluster-ips" ? "error" : "warning",
      field: "spec.ipFamilies",
      reported: service.ipFamilies,
      computed,
      message: `${qualifiedName(service)} declares ${listed(service.ipFamilies)}, ${problem}. The apiserver refuses this, so the data was edited or damaged.`,
      ...recreateDamagedService(service),
      evidence: [fault === "policy" ? `spec.ipFamilyPolicy is ${policy}` : clusterIPEvidence(service)],
    };
  },
});
