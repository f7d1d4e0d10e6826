import { parsedIPs, texts } from "../../address/ip.ts";
import { recreatePod } from "../../advice/remedies.ts";
import { viewOf, werePodsEntered } from "../../facts/pods/views.ts";
import { hostnameOf, Pod, podAddresses } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed } from "../../util/words.ts";
import { rule, unknownFact } from "../rule.ts";

export const podHostsFile = rule({
  id: "pod-hosts-file",
  subject: Pod,
  summary: "A pod's /etc/hosts does not map its name to its IPs.",
  docs: {
    fires:
      "With `--exec`: the /etc/hosts that the kubelet manages lacks a line with the pod's hostname for one of the IPs in its status.",
    severity: "Warning.",
    computed: "The pod's IPs.",
    quietOn: "Any order of the lines, and further IPs; hostNetwork pods; containers that mount or replace the file.",
    fix: "Find what edits the file, or recreate the pod.",
  },
  looksInside: "hosts",
  needsExec: true,
  check(pod, cluster) {
    if (!werePodsEntered(cluster)) return unknownFact("only a container can show its /etc/hosts; pass --exec");
    const hosts = viewOf(pod, cluster)?.hosts;
    if (!hosts || "code" in hosts) return hosts;
    const mapped = texts(hosts.ips);
    const ips = texts(parsedIPs(podAddresses(pod)));
    const missing = ips.filter((ip) => !mapped.includes(ip));
    if (missing.length === 0) return;
    return {
      severity: "warning",
      field: "/etc/hosts",
      reported: mapped,
      computed: ips,
      message: `In ${qualifiedName(pod)}, /etc/hosts does not map the pod's name to ${listed(missing)}. A program that looks up its own name binds or announces the wrong address.`,
      ...recreatePod("If nothing in the pod edits that file,", pod),
      evidence: [`the file maps ${hostnameOf(pod)} to ${listed(mapped) || "nothing"}`],
      rereads: [{ kind: "Pod", namespace: pod.namespace, name: pod.name }],
    };
  },
});
