import type { LineSink, RulesetReader } from "../lines.ts";

const UNREAD: LineSink = { line: () => {} };

export function filterReader(): RulesetReader {
  return {
    iptables: () => UNREAD,
    nftables: () => UNREAD,
    result: () => ({ gap: { code: "not-applicable", reason: "these rules are not read" } }),
  };
}
