import { type FlagValues, listFlag, nextInList, switchFlag } from "../args/flag.ts";
import { anyText } from "../args/values.ts";
import { contextNames, sourceFlags } from "./source.ts";

/** The flags of a command that can also read several clusters in one run. */
export const manySourceFlags = {
  ...sourceFlags,
  contexts: listFlag({
    heading: "cluster",
    placeholder: "NAMES",
    describe: "Read these contexts, joined by commas; a name may have *",
    type: anyText,
    complete: (line) => nextInList(line.prefix, contextNames(line)),
  }),
  "all-contexts": switchFlag({ heading: "cluster", describe: "Read every context of the kubeconfig" }),
};

export type ManySourceOptions = FlagValues<typeof manySourceFlags>;
