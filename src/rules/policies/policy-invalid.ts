import { kubectl } from "../../advice/kubectl.ts";
import { familyOf } from "../../facts/policies/objects.ts";
import { translated } from "../../facts/policies/policies.ts";
import { policyName } from "../../facts/policies/translation.ts";
import { policyDetails } from "../../inputs/details.ts";
import { refTo } from "../../model/report.ts";
import { unique, uniqueBy } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { policyRule } from "../policy-rule.ts";
import { unknownFact } from "../rule.ts";

export const policyInvalid = policyRule({
  id: "policy-invalid",
  summary: "A policy would be rejected, or its status says that it was.",
  docs: {
    fires:
      "A field has a value that the apiserver or the policy's engine refuses, such as a malformed selector, range or " +
      "port, or two kinds of peer in one entry of Cilium's. It also fires if Cilium's condition `Valid` is false.",
    severity: "Error. The policy does not do what it says, and an engine may go on with an earlier version of it.",
    quietOn: "A policy with a part that only the plugin cannot read is not checked.",
    fix: "Correct the field that the finding names.",
  },
  needs: [policyDetails],
  check(policy, cluster) {
    const flaws = uniqueBy(
      translated(policy, cluster).flatMap((each) => each.flaws),
      ({ because }) => because,
    );
    const rejections = flaws.filter(({ isRejected }) => isRejected);
    // A status only reports a fault. The field to correct is in the spec.
    const ofSpec = rejections.filter(({ field }) => !field.startsWith("status"));
    const first = ofSpec[0] ?? rejections[0];
    if (!first) return flaws[0] && unknownFact(`a policy cannot be read, as ${flaws[0].because}`);

    const fields = listed(unique(ofSpec.map(({ field }) => field))) || "what Cilium's message names";
    const others = rejections.filter((flaw) => flaw !== first).map(({ because }) => because);
    const effect =
      familyOf(policy) === "Cilium"
        ? "Cilium refuses the whole object, and keeps any earlier version in force"
        : "it is unknown what such a policy allows or denies";
    return {
      severity: "error",
      field: first.field,
      reported: [],
      computed: [],
      message: `${policyName(policy)} is invalid: ${first.because}.`,
      remedy: `Correct ${fields}.`,
      kubectl: [kubectl("edit", policy)],
      evidence: [...others, effect],
      rereads: [refTo(policy)],
    };
  },
});
