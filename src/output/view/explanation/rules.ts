import type { ObjectRef } from "../../../model/report.ts";
import type { RouteBackend, RouteRule } from "../../../queries/explain/types.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { listed, listedInFull } from "../../../util/words.ts";
import { sentence, truncated } from "../wording.ts";

const MARKS: Record<RouteBackend["state"], string> = {
  serves: "ok",
  partly: "partly",
  fails: "BROKEN",
  doubtful: "?",
  idle: "idle",
  unknown: "?",
  unused: "-",
};

export interface RulesView {
  readonly heading: string;
  readonly entries: readonly { readonly title: string; readonly targets: readonly TargetView[] }[];
  readonly leftOut: readonly string[];
}

/** Where a rule sends its requests. */
export interface TargetView {
  readonly mark: string;
  readonly text: string;
  readonly reason?: string;
}

export function rulesView(rules: readonly RouteRule[], route: ObjectRef, maxRows: number): RulesView {
  // A long list is cut short, and must not lose the rules that are in trouble.
  const byUrgency = [...rules.filter(isInTrouble), ...rules.filter((rule) => !isInTrouble(rule))];
  const { shown, leftOut } = truncated(byUrgency, maxRows);
  const kept = new Set(shown);
  const inWords = maxRows === Infinity ? listedInFull : listed;
  const entries = rules
    .filter((rule) => kept.has(rule))
    .map((rule) => ({
      title: inWords(rule.matches) + (rule.filters.length > 0 ? ` (filters: ${rule.filters.join(", ")})` : ""),
      targets: targetsOf(rule, route),
    }));
  return { heading: rules.length > 0 ? "Rules:" : "It has no rules.", entries, leftOut };
}

function isInTrouble({ backends }: RouteRule): boolean {
  return backends.some(({ state }) => state === "fails" || state === "partly");
}

function targetsOf({ backends, redirect }: RouteRule, route: ObjectRef): TargetView[] {
  if (redirect) {
    const target = [redirect.scheme, redirect.host].filter(Boolean).join("://");
    return [{ mark: MARKS.serves, text: `redirects${target && ` to ${target}`} (${redirect.status})` }];
  }
  if (backends.length === 0) return [{ mark: MARKS.unused, text: "no backend" }];
  const total = backends.reduce((sum, { weight }) => sum + weight, 0) || 1;
  return backends.map(({ object, port, weight, state, values, because }) => {
    const name = object.namespace === route.namespace ? object.name : qualifiedName(object);
    const share = backends.length > 1 ? ` (${Number(((weight * 100) / total).toFixed(1))}%)` : "";
    const target = `${object.kind} ${name}${port === undefined ? "" : `:${port}`}${share}`;
    return { mark: MARKS[state], text: [target, ...values].join(", "), reason: because && sentence(because) };
  });
}
