import type { Source } from "../../model/source.ts";
import { formatLookups, formatLookupsAcross } from "../../output/answers/ip/index.ts";
import {
  addressLookupDocument,
  addressLookupListDocument,
  lookupsAcrossDocument,
} from "../../output/documents/address-lookup.ts";
import { lookUp } from "../../queries/ip/index.ts";
import type { Lookups } from "../../queries/ip/types.ts";
import { concludeSurvey } from "../../queries/survey.ts";
import { Problem } from "../../util/problem.ts";
import { isOneBareAddress, wantedAddresses } from "../addresses.ts";
import { command } from "../args/command.ts";
import { chooseContexts } from "../contexts/choose.ts";
import { conclude } from "../contexts/conclude.ts";
import { readContexts } from "../contexts/read.ts";
import { finish } from "../exit-code.ts";
import { manySourceFlags } from "../flags/contexts.ts";
import { allowPartial, answerOutput, isForPeople } from "../flags/result.ts";
import { allNamespaces, namespace } from "../flags/scope.ts";
import { reserved, suppliedFacts, suppliedFlags } from "../flags/supplied.ts";
import { printAnswer } from "../print.ts";
import { withSource } from "../source.ts";

export const ip = command({
  name: "ip",
  summary: "Find who has an address, in any namespace",
  operands: { usage: "ADDRESS|TEXT|-...", max: Infinity },
  flags: {
    output: answerOutput,
    // -A overrides -n, so the namespace is checked only where it is used.
    namespace: {
      ...namespace,
      describe: "Search only this namespace (default: all)",
      read: (texts: readonly string[], name: string) => () => namespace.read(texts, name),
    },
    "all-namespaces": { ...allNamespaces, describe: "Search all namespaces, even with -n" },
    "allow-partial": allowPartial,
    ...suppliedFlags,
    reserved,
    ...manySourceFlags,
  },
  examples: [
    ["Look up an address from a log", "ip 10.244.1.5"],
    ["See what has these ports, and what is in a range", "ip 192.0.2.11:30080 '[fd00::5]:80' 10.96.0.0/24"],
    ["Look up every address of a log, in every cluster", "ip - --all-contexts < firewall.log"],
  ],
  async run({ operands, flags }, io) {
    if (operands.includes("-") && flags.filename.includes("-")) {
      throw new Problem("the addresses and -f cannot both come from standard input", "Give -f a file.");
    }
    const contexts = chooseContexts(flags, io);
    const options = {
      namespace: flags["all-namespaces"] ? undefined : flags.namespace(),
      supplied: suppliedFacts(flags),
      wanted: await wantedAddresses(operands, contexts?.names.length ?? 1, io),
    };
    const lookUpIn = (source: Source): Promise<Lookups> => lookUp(source, options);
    const isWide = flags.output === "wide";

    if (contexts) {
      const across = await readContexts(contexts, flags, io, lookUpIn);
      printAnswer(io, flags.output, {
        document: () => lookupsAcrossDocument(across),
        text: () => formatLookupsAcross(across, isWide, io.stdout),
      });
      return conclude(
        across,
        { conclusionOf: concludeSurvey, allowPartial: flags["allow-partial"], isForPeople: isForPeople(flags.output) },
        io,
      );
    }

    const found = await withSource(flags, io, lookUpIn);
    const [only] = isOneBareAddress(operands) ? found.lookups : [];
    printAnswer(io, flags.output, {
      document: () => (only ? addressLookupDocument(only) : addressLookupListDocument(found)),
      text: () => formatLookups(found, isWide, io.stdout),
    });
    return finish(concludeSurvey(found), { ...flags, hasToldWhy: isForPeople(flags.output) }, io);
  },
});
