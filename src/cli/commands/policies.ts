import { AnyPolicy } from "../../resources/policies/any-policy.ts";
import { reportCommand } from "../report-command.ts";

export const policies = reportCommand({
  name: "policies",
  aliases: ["netpol", "policy", "networkpolicy", "networkpolicies"],
  summary: "Check network policies, also Calico's and Cilium's",
  resources: [AnyPolicy],
  examples: [
    ["Look for policies that are not enforced or miss their aim", "policies -A"],
    ["Check one policy", "policies default-deny -n shop"],
    ["Check saved policies, and say who enforces them", "policies -f cluster.json --enforcer calico"],
  ],
});
