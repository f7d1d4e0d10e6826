import { Service } from "../../resources/core/service.ts";
import { reportCommand } from "../report-command.ts";

export const services = reportCommand({
  name: "services",
  aliases: ["svc", "service"],
  summary: "Check addresses, backends and load balancers",
  resources: [Service],
  canExec: true,
  canAskKubelets: true,
  examples: [
    ["See whether one Service can serve, and if not, why", "services web -n shop --exec"],
    ["Name a Service as a client would", "services payments.pay"],
    ["Check Services where the API hides the range", "services -A --service-cidr 10.96.0.0/12"],
  ],
});
