import { bandwidthFault } from "../../replay/apiserver/quantity.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed, quoted } from "../../util/words.ts";
import { everyObject, rule } from "../rule.ts";

const FAULTS = { unparsable: "is no quantity", "too small": "is below 1k", "too large": "is above 1P" };

export const podBandwidth = rule({
  id: "pod-bandwidth",
  subject: Pod,
  summary: "A pod's bandwidth annotation is unparsable or out of range.",
  docs: {
    fires:
      "`kubernetes.io/ingress-bandwidth` or `kubernetes.io/egress-bandwidth` on a pod-network pod that is neither " +
      "finished nor terminating is no quantity from 1k to 1P. The apiserver accepts any text, but containerd " +
      "refuses the sandbox; CRI-O does so only for unparsable text.",
    severity: "Error; warning while the pod still runs in an earlier sandbox.",
    quietOn: "hostNetwork pods, which ignore the annotations.",
    fix: "Write bits per second as a quantity, such as `10M`.",
  },
  judges: everyObject,
  compares: ["bandwidth"],
  check(pod) {
    if (pod.hostNetwork || pod.isTerminating || isFinished(pod)) return;
    const bad = pod.bandwidth.flatMap((entry) => {
      const fault = bandwidthFault(entry.text);
      return fault ? { ...entry, fault } : [];
    });
    if (bad[0] === undefined) return;
    const faults = listed(bad.map(({ text, fault }) => `${quoted(text)}, which ${FAULTS[fault]}`));
    const isUnparsable = bad.some(({ fault }) => fault === "unparsable");
    const who = isUnparsable ? "The runtime" : "containerd, unlike CRI-O,";
    const otherwise =
      isUnparsable || pod.hasRunningContainer ? "" : " Under CRI-O, look in the pod's events for another cause.";
    const effect = pod.hasRunningContainer ? "may refuse its next sandbox" : "refuses such a sandbox";
    const where = pod.owner ? `in the pod template of ${pod.owner}` : `on pod ${qualifiedName(pod)}`;
    return {
      severity: pod.hasRunningContainer ? "warning" : "error",
      field: `metadata.annotations[${bad[0].annotation}]`,
      reported: bad.map(({ text }) => text),
      computed: [],
      message: `${qualifiedName(pod)} asks for a bandwidth of ${faults}. ${who} ${effect}.`,
      remedy: `Correct or remove the annotation ${where}. It takes bits per second, such as 10M or 1G.${otherwise}`,
      evidence: bad.map(({ annotation, text }) => `${annotation} is ${quoted(text)}`),
      cause: `${pod.namespace} ${where} ${faults}`,
    };
  },
});
