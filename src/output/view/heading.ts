import type { AcrossContexts } from "../../model/contexts.ts";
import type { Report, ReportScope } from "../../model/report.ts";
import { type Origin, originName } from "../../model/source.ts";
import { usualRules } from "../../rules/index.ts";
import { groupBy } from "../../util/collections.ts";
import { formatTime, type Time } from "../../util/time.ts";
import { VERSION } from "../../util/version.ts";
import { listed } from "../../util/words.ts";
import { prefixPattern } from "./summary.ts";

/** A line at the top of a report, for a reader who has not seen the command that made it. */
export interface Fact {
  readonly label: string;
  readonly value: string;
}

export const PLUGIN_FACT: Fact = { label: "Plugin", value: `network-inspect ${VERSION}` };

/** `subject` names the object of an explanation, whose report covers more than that. */
export function reportFacts(report: Report, subject?: string): Fact[] {
  const { origin, serverVersion, asOf, scope } = report;
  return [
    { label: "files" in origin ? "Input" : "Cluster", value: sourceName(origin) },
    ...(serverVersion === undefined ? [] : [{ label: "Kubernetes", value: serverVersion }]),
    { label: "Time", value: timeText(asOf) },
    subject === undefined ? scopeFact(scope) : { label: "Scope", value: subject },
    rulesFact(report),
  ];
}

export function contextListFacts({ contexts, asOf }: AcrossContexts<unknown>): Fact[] {
  return [{ label: "Contexts", value: listed(contexts) }, { label: "Time", value: timeText(asOf) }, PLUGIN_FACT];
}

/** A report without findings says little unless it also says which rules ran. */
export function rulesFact({ rules }: Report): Fact {
  const usual = usualRules().filter(({ needsKubelet }) => !needsKubelet);
  const names = groupBy(rules, prefixPattern).flatMap((chosen) => {
    const pattern = prefixPattern(chosen[0]);
    const leftOut = usual.map(({ id }) => id).filter((id) => prefixPattern(id) === pattern && !chosen.includes(id));
    if (leftOut.length === 0) return pattern;
    return leftOut.length < chosen.length ? `${pattern} without ${leftOut.join(" and ")}` : chosen;
  });
  return { label: "Rules", value: names.join(", ") };
}

/** To the second, as Kubernetes writes times. */
export function timeText(time: Time): string {
  return formatTime(time - (time % 1000));
}

export function sourceName(origin: Origin): string {
  if (!("files" in origin)) return originName(origin);
  const files = listed(origin.files.map((path) => (path === "-" ? "standard input" : path)));
  return origin.savedFrom === undefined ? files : `${files} (${originName({ context: origin.savedFrom })})`;
}

export function scopeFact({ namespace, names, selector }: ReportScope): Fact {
  const parts = [
    namespace === undefined ? "all namespaces" : `namespace ${namespace}`,
    names.length > 0 ? `only ${names.join(", ")}` : [],
    selector === undefined ? [] : `labels ${selector}`,
  ];
  return { label: "Scope", value: parts.flat().join("; ") };
}
