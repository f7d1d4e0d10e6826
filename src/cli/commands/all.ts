import { RULE_SUBJECTS } from "../../rules/index.ts";
import { reportCommand } from "../report-command.ts";

export const all = reportCommand({
  name: "all",
  summary: "Check pods, nodes, Services, pools, policies and routes",
  resources: RULE_SUBJECTS,
  canExec: true,
  canAskKubelets: true,
  examples: [
    ["Check a whole cluster, for a script", "all -A -o json --fail-on error"],
    ["Check every production cluster", "all -A --contexts 'prod-*'"],
    ["Check what kubectl get nodes,pods,services -A -o json saved", "all -f cluster.json"],
  ],
});
