import { Pod } from "../../resources/core/pod.ts";
import { reportCommand } from "../report-command.ts";

export const pods = reportCommand({
  name: "pods",
  aliases: ["po", "pod"],
  summary: "Check pod IPs, host IPs and sandboxes",
  resources: [Pod],
  canExec: true,
  canAskKubelets: true,
  examples: [
    ["Check the pods of every namespace", "pods -A"],
    ["Show computed beside reported for one pod, even if they agree", "pods web-0 -n shop -o wide"],
  ],
});
