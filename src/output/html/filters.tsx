import type { VNode } from "preact";
import { type Finding, SEVERITIES } from "../../model/report.ts";
import { unique } from "../../util/collections.ts";
import { statusOf } from "../view/rows.ts";

/** Stands for the namespace of an object that has none. No namespace can have this name. */
export const NO_NAMESPACE = "(none)";

interface FiltersProps {
  readonly findings: readonly Finding[];
  readonly contexts: readonly string[];
}

/** The form stays hidden until the script, which it needs, shows it. Each field has the name of the attribute it tests. */
export function Filters({ findings, contexts }: FiltersProps): VNode {
  const statuses = new Set<string>(findings.map(statusOf));
  const sorted = (values: readonly string[]): string[] => unique(values).sort();
  return (
    <>
      <form role="search" aria-label="Filter the findings" hidden>
        {contexts.length > 1 && <Choice name="context" label="Context" values={contexts} />}
        <Choice
          name="severity"
          label="Severity"
          values={[...SEVERITIES, "accepted"].filter((each) => statuses.has(each))}
        />
        <Choice name="rule" label="Rule" values={sorted(findings.map(({ rule }) => rule))} />
        <Choice
          name="namespace"
          label="Namespace"
          values={sorted(findings.map(({ object }) => object.namespace ?? NO_NAMESPACE))}
        />
        <label class="text">
          Text
          <input type="search" name="text" placeholder="A name, an address or a word" autocomplete="off" />
        </label>
        <button type="reset">Clear</button>
      </form>
      <p id="matches" role="status" />
    </>
  );
}

interface ChoiceProps {
  readonly name: string;
  readonly label: string;
  readonly values: readonly string[];
}

function Choice({ name, label, values }: ChoiceProps): VNode {
  return (
    <label>
      {label}
      <select name={name} autocomplete="off">
        <option value="">All</option>
        {values.map((value) => (
          <option value={value}>{value}</option>
        ))}
      </select>
    </label>
  );
}
