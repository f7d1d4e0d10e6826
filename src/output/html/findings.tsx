import { gzipSync } from "node:zlib";
import type { VNode } from "preact";
import type { Finding } from "../../model/report.ts";
import { RULES } from "../../rules/index.ts";
import { groupBy, type NonEmpty } from "../../util/collections.ts";
import { grouped } from "../../util/words.ts";
import { printable } from "../terminal/escape.ts";
import { shownValues, statusOf } from "../view/rows.ts";
import { objectName } from "../view/wording.ts";
import { NO_NAMESPACE } from "./filters.tsx";
import { markup } from "./page.tsx";
import { Badge, Commands } from "./parts.tsx";

/** The other findings of a rule are behind a line that counts them. */
const LISTED_PER_RULE = 10;
/** Up to this many findings all start open. With more, only the first of each rule does. */
const MAX_ALL_OPEN = 5;

interface FindingsProps {
  readonly findings: readonly Finding[];
  readonly context?: string;
  /** Whether the findings beyond the first of each rule are compressed, to keep the file small. */
  readonly isPacked: boolean;
}

export function Findings({ findings, ...options }: FindingsProps): VNode {
  const acceptedLast = findings.toSorted((a, b) => Number(a.accepted ?? false) - Number(b.accepted ?? false));
  const groups = groupBy(acceptedLast, (finding) => `${finding.rule} ${statusOf(finding)}`);
  const openCount = findings.length <= MAX_ALL_OPEN ? MAX_ALL_OPEN : 1;
  return (
    <>
      {groups.map((group) => (
        <RuleGroup {...options} findings={group} openCount={group[0].accepted ? 0 : openCount} />
      ))}
    </>
  );
}

interface GroupProps extends FindingsProps {
  readonly findings: NonEmpty<Finding>;
  readonly openCount: number;
}

function RuleGroup({ findings, context, isPacked, openCount }: GroupProps): VNode {
  const [first] = findings;
  const status = statusOf(first);
  const others = findings.slice(LISTED_PER_RULE);
  return (
    <article class={`card rule ${status}`} data-rule={first.rule} data-severity={status} data-context={context}>
      <div class="rule-heading">
        <h3>
          <Badge status={status} /> {first.rule} <span class="count">{grouped(findings.length)}</span>
          {context !== undefined && <span class="context">{context}</span>}
        </h3>
        <p class="muted">{RULES.find(({ id }) => id === first.rule)?.summary}</p>
        <div class="columns" aria-hidden="true">
          <span>Object</span>
          <span>Reported</span>
          <span>Computed</span>
        </div>
      </div>
      {findings.slice(0, LISTED_PER_RULE).map((finding, index) => (
        <FindingRow finding={finding} isOpen={index < openCount} />
      ))}
      {others.length > 0 && <MoreFindings findings={others} isPacked={isPacked} />}
    </article>
  );
}

/** The script unpacks the rows. A reader without JavaScript gets one line for each finding instead. */
function MoreFindings({ findings, isPacked }: FindingsProps): VNode {
  const rows = (
    <>
      {findings.map((finding) => (
        <FindingRow finding={finding} isOpen={false} />
      ))}
    </>
  );
  return (
    <details class="more" data-packed={isPacked ? gzipSync(markup(rows)).toString("base64") : undefined}>
      <summary>
        <span class="count">{grouped(findings.length)}</span> more
      </summary>
      {isPacked ? (
        <noscript>
          <p>The evidence and the fix for each of these need JavaScript.</p>
          <pre>{findings.map(plainLine).join("\n")}</pre>
        </noscript>
      ) : (
        rows
      )}
    </details>
  );
}

function valuesText(values: readonly string[]): string {
  return shownValues(values).join(", ") || "-";
}

function plainLine({ object, reported, computed }: Finding): string {
  const right = computed.length > 0 ? `; computed ${valuesText(computed)}` : "";
  return printable(`${objectName(object)}: ${valuesText(reported)}${right}`);
}

function FindingRow({ finding, isOpen }: { readonly finding: Finding; readonly isOpen: boolean }): VNode {
  const { object, field, reported, computed, message, evidence, remedy, commands } = finding;
  return (
    <details class="finding" data-namespace={object.namespace ?? NO_NAMESPACE} open={isOpen}>
      <summary>
        <b>{objectName(object)}</b> <code>{valuesText(reported)}</code> <code>{valuesText(computed)}</code>
      </summary>
      <p>{message}</p>
      <dl>
        <dt>Field</dt>
        <dd>
          <code>{field}</code>
        </dd>
        <dt>Evidence</dt>
        <dd>{evidence.join("; ")}.</dd>
        <dt>Fix</dt>
        <dd>
          {remedy}
          <Commands commands={commands} />
        </dd>
      </dl>
    </details>
  );
}
