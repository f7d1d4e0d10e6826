import { Service } from "../../resources/core/service.ts";
import { rule } from "../rule.ts";

export const serviceDNSConfig = rule({
  id: "service-dns-config",
  subject: Service,
  summary: "CoreDNS's configuration keeps it from answering for the cluster's names.",
  docs: { fires: "", severity: "", fix: "" },
  check: () => undefined,
});
