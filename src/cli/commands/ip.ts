import { type CIDR, cidrOf, parseCIDR } from "../../address/cidr.ts";
import { parseIP } from "../../address/ip.ts";
import { isReadFailure } from "../../model/source.ts";
import { formatLookup } from "../../output/answers/ip.ts";
import { addressLookupDocument } from "../../output/documents/address-lookup.ts";
import { lookUp } from "../../queries/ip/index.ts";
import { Problem, THE_ROLE } from "../../util/problem.ts";
import { quoted } from "../../util/words.ts";
import { command } from "../args/command.ts";
import { EXIT } from "../exit-code.ts";
import { allowUnread, answerOutput } from "../flags/result.ts";
import { allNamespaces, namespace } from "../flags/scope.ts";
import { sourceFlags } from "../flags/source.ts";
import { suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { notify } from "../messages.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

export const ip = command({
  name: "ip",
  summary: "Find who has an address, in any namespace",
  operands: { usage: "ADDRESS|CIDR", max: 1 },
  flags: {
    output: answerOutput,
    // -A overrides -n, so the namespace is checked only where it is used.
    namespace: {
      ...namespace,
      describe: "Search only this namespace (default: all)",
      read: (texts: readonly string[], name: string) => () => namespace.read(texts, name),
    },
    "all-namespaces": { ...allNamespaces, describe: "Search all namespaces, even with -n" },
    "allow-partial": allowUnread,
    ...suppliedFlags,
    ...sourceFlags,
  },
  examples: [["Look up an address from a log", "ip 10.244.1.5"]],
  async run({ operands, flags }, io) {
    const options = {
      ...addressOrCIDR(operands[0]),
      namespace: flags["all-namespaces"] ? undefined : flags.namespace(),
      supplied: suppliedFacts(flags),
    };
    const lookup = await withSource(flags, io, (source) => lookUp(source, options));
    printAnswer(io, flags.output, {
      document: () => addressLookupDocument(lookup),
      text: () => formatLookup(lookup, flags.output === "wide", io.stdout),
    });

    const mayMissHolder = lookup.holders.length === 0 && lookup.unread.some(isReadFailure);
    if (!mayMissHolder || flags["allow-partial"]) return EXIT.clean;
    const nextStep = lookup.unread.some(({ code }) => code === "forbidden") ? `Ask for ${THE_ROLE}` : "Try again";
    notify(io, `warning: a forbidden or failed read could be hiding its holder. ${nextStep}, or pass --allow-partial.`);
    return EXIT.partial;
  },
});

/** The range to search, and the operand in its canonical form. */
function addressOrCIDR(operand: string | undefined): { wanted: CIDR; query: string } {
  const address = parseIP(operand ?? "");
  if (address) return { wanted: cidrOf(address), query: address.text };
  const cidr = parseCIDR(operand ?? "");
  if (cidr) return { wanted: cidr, query: cidr.text };
  throw new Problem(
    operand === undefined ? "ip needs an address" : `${quoted(operand)} is no IP address or CIDR`,
    "Give one such as 10.244.1.5, fd00::5 or 10.244.1.0/24, without a port.",
  );
}
