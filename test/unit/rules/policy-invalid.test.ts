import { adminPolicy, calicoPolicy, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import { describeRule } from "../../support/rule-tables.ts";

const args = ["--rule=policy-invalid"];
const fails = (says, on = "shop/p") => ({ on, says, severity: "error", args });
const fromBlock = (ipBlock) => networkPolicy("p", { podSelector: {}, ingress: [{ from: [{ ipBlock }] }] });
const ofCilium = (entry, rest) => ciliumPolicy("p", { endpointSelector: {}, egress: [entry] }, rest);
const valid = (status) => ({ status: { conditions: [{ type: "Valid", status, message: "bad port" }] } });
const nested = (depth) => calicoPolicy("p", { selector: `${"(".repeat(depth)}all()${")".repeat(depth)}` });

describeRule("policy-invalid", {
  flags: {
    "an exception outside its block": [
      [fromBlock({ cidr: "10.0.0.0/8", except: ["192.168.0.0/16"] })],
      fails(/spec.ingress\[0\] excepts 192.168.0.0\/16[^]*Correct spec.ingress\[0\]\./),
    ],
    "a priority out of range": [
      [adminPolicy("p", { priority: 1001, subject: { namespaces: {} } })],
      fails(/Correct spec.priority/, "p"),
    ],
    "a selector that Calico cannot parse": [[calicoPolicy("p", { selector: "app = 'web'" })], fails(/has a selector/)],
    "two kinds of peer in Cilium": [
      [ofCilium({ toEntities: ["world"], toCIDR: ["10.0.0.0/8"] })],
      fails(/two kinds of peer[^]*refuses the whole object/),
    ],
    "what Cilium says it has refused": [[ofCilium({}, valid("False"))], fails(/bad port[^]*Cilium's message/)],
  },
  accepts: {
    "an exception inside its block": [[fromBlock({ cidr: "10.0.0.0/8", except: ["10.1.0.0/16"] })], { args }],
    "what Cilium has taken": [[ofCilium({}, valid("True"))], { args }],
    "a selector in brackets": [[nested(3)], { args }],
  },
  skips: {
    "where only the plugin cannot read it": [[nested(500)], { code: "unknown-fact", says: /cannot be read/, args }],
  },
});
