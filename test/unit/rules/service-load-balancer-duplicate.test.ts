import { NOW, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { balancer } from "../../support/serving.ts";

const IP = "203.0.113.5";
const pair = (ip, options) => [balancer("a", 5, [ip]), balancer("shop/b", 6, [ip], options)];

describeRule("service-load-balancer-duplicate", {
  flags: {
    "two load balancers": [
      pair(IP),
      { on: ["a", "shop/b"], severity: "error", reported: [`${IP}:80/TCP`], says: /with shop\/b/ },
    ],
    "an external IP in another spelling": [
      [balancer("a", 5, ["2001:db8::5"]), service("b", ["10.96.0.6"], { externalIPs: ["2001:DB8:0::5"] })],
      { on: ["a", "b"], severity: "error", reported: ["[2001:db8::5]:80/TCP"] },
    ],
    "a new Service": [pair(IP, { created: NOW }), { on: ["a", "shop/b"], severity: "info" }],
  },
  accepts: {
    "another port": pair(IP, { spec: { ports: [{ port: 443 }] } }),
    "another protocol": pair(IP, { spec: { ports: [{ port: 80, protocol: "UDP" }] } }),
    loopback: pair("127.0.0.1"),
    DHCP: pair("0.0.0.0"),
    "a Service that is being deleted": pair(IP, { meta: { deletionTimestamp: NOW } }),
    "one Service with the IP in both fields": [balancer("a", 5, [IP], { spec: { externalIPs: [IP] } })],
  },
  skips: { "on redacted addresses": [pair("***HIDDEN***"), { code: "not-in-input" }] },
});
