import { Service } from "../../resources/core/service.ts";
import { reportCommand } from "../report-command.ts";

export const services = reportCommand({
  name: "services",
  aliases: ["svc", "service"],
  summary: "Check ClusterIPs, node ports and endpoints",
  resources: [Service],
  examples: [["Check Services where the API hides the range", "services -A --service-cidr 10.96.0.0/12"]],
});
