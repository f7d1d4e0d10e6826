import { RULE_SUBJECTS } from "../../rules/index.ts";
import { command } from "../args/command.ts";
import { completeFiles } from "../args/flag.ts";
import { allowPartial, answerOrMarkdownOutput, asOf, failOn, grace } from "../flags/result.ts";
import { exec, kubelet, ruleFlags } from "../flags/rules.ts";
import { allNamespaces, namespace } from "../flags/scope.ts";
import { clusterFlags, complete } from "../flags/source.ts";
import { reserved, suppliedFlags } from "../flags/supplied.ts";

export const diffFlags = {
  output: answerOrMarkdownOutput,
  namespace: { ...namespace, describe: "Use this namespace (default: a snapshot's, or else all)" },
  "all-namespaces": allNamespaces,
  ...ruleFlags(RULE_SUBJECTS),
  exec,
  kubelet,
  grace,
  "as-of": { ...asOf, describe: "Measure the ages in AFTER from this RFC 3339 time, or now" },
  ...suppliedFlags,
  reserved,
  "fail-on": {
    ...failOn,
    describe: "Exit 1 for an added finding from this severity up: error, warning (default), info or never",
  },
  "allow-partial": allowPartial,
  complete,
  ...clusterFlags,
};

export const diff = command({
  name: "diff",
  summary: "Show what changed since a snapshot or dump, or between two",
  operands: { usage: "BEFORE [AFTER]", max: 2, complete: completeFiles },
  flags: diffFlags,
  examples: [
    ["See what changed since a snapshot was saved", "diff before.json"],
    ["Compare two dumps, for a ticket", "diff monday.tar.gz tuesday.tar.gz -o markdown"],
  ],
  epilogue: "Exit codes: 0 nothing added, 1 findings added, 2 could not compare, 3 nothing added but a read failed.",
  // The comparison is loaded on demand, so that the other commands start no slower.
  run: async ({ operands, flags }, io) => (await import("../diff.ts")).runDiff(operands, flags, io),
});
