import picocolors from "picocolors";
import {
  FIELDS_NOT_EXAMINED,
  isTrouble,
  NOT_EXAMINED,
  type Movements,
  type Preflight,
  type ServiceChange,
} from "../../queries/preflight/types.ts";
import { NEW_NODE_PORT, type PortSpec, type ServiceSpec } from "../../resources/core/service-spec.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { counted } from "../../util/words.ts";
import { columnLines } from "../terminal/columns.ts";
import { gridWidth } from "../terminal/grid.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { caveats, objectName, sentence } from "../view/wording.ts";

const INDENT = "  ";

const HEADLINES: Readonly<Record<ServiceChange["outcome"], string>> = {
  created: "would be created",
  changed: "would change",
  unchanged: "keeps its addresses and ports",
  "no-effect": "the change would succeed WITHOUT EFFECT",
  refused: "would be REFUSED",
  panic: "the apiserver would PANIC",
  unknown: "the outcome is unknown",
};

const LIMITS = [
  `Not examined: ${NOT_EXAMINED.join(", ")}.`,
  `Fields whose values are not examined: ${FIELDS_NOT_EXAMINED.map((path) => path.replace("metadata.", "")).join(", ")}.`,
];

export function formatPreflight(preflight: Preflight, terminal: Terminal): string {
  const warnings = preflight.warnings.map((warning) => `Warning: ${warning}`);
  return sections([
    ...preflight.services.map((change) => changeLines(change, terminal)),
    sentenceList(warnings, terminal),
    sentenceList([summary(preflight), ...caveats("Not known", preflight.unread, []), ...LIMITS], terminal),
  ]);
}

function summary({ services, warnings }: Preflight): string {
  const losingCount = services.filter(({ losesBackends }) => losesBackends).length;
  const failingCount = services.filter((change) => isTrouble(change) && !change.losesBackends).length;
  const unknownCount = services.filter(({ outcome }) => outcome === "unknown").length;
  const warningCount = warnings.length + services.flatMap((change) => change.warnings).length;
  const counts: string[] = [];
  if (failingCount > 0) counts.push(`${failingCount} would fail or have no effect`);
  if (losingCount > 0) counts.push(`${losingCount} would lose backends`);
  if (unknownCount > 0) counts.push(`${unknownCount} unknown`);
  if (warningCount > 0) counts.push(counted(warningCount, "warning"));
  return `${counted(services.length, "Service")} checked: ${counts.join(", ") || "no obstacle found"}.`;
}

function changeLines(change: ServiceChange, terminal: Terminal): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  const labelled = (label: string, text: string | undefined): string[] =>
    text ? detailLines(`${label}: ${text}`, terminal) : [];
  return [
    ...sentenceList([headline(change)], terminal).map(isTrouble(change) ? colors.red : colors.bold),
    ...comparisonLines(change, terminal),
    ...labelled("ClusterIPs", movementsText(change.clusterIPs)),
    ...labelled("Node ports", movementsText(change.nodePorts)),
    ...labelled("Wiped", change.wiped?.join(", ")),
    ...labelled("Why", change.reason && sentence(change.reason)),
    ...labelled("Way round", change.wayRound),
    ...change.commands.flatMap((words) => commandLines(words, terminal, INDENT + INDENT)),
    ...change.warnings.flatMap((warning) => labelled("Warning", `${warning}.`)).map(colors.yellow),
    ...change.notes.flatMap((note) => labelled("Note", `${note}.`)),
  ];
}

function detailLines(text: string, terminal: Terminal): string[] {
  return paragraph(text, terminal, INDENT, 2 * INDENT.length);
}

function headline({ object, outcome, likeliest, losesBackends }: ServiceChange): string {
  const mostLikely = likeliest ? `; most likely it ${HEADLINES[likeliest]}` : "";
  return `${objectName(object)}: ${HEADLINES[outcome]}${mostLikely}${losesBackends ? ", and LOSE ITS BACKENDS" : ""}`;
}

function movementsText(movements: Movements | undefined): string {
  const valuesByVerb = { keeps: movements?.kept, allocates: movements?.allocated, releases: movements?.released };
  return Object.entries(valuesByVerb)
    .flatMap(([verb, values = []]) => (values.length > 0 ? `${verb} ${values.join(", ")}` : []))
    .join("; ");
}

function nodePortText(port: number): string {
  return port === NEW_NODE_PORT ? "new" : String(port);
}

/** For example, `http=80:30080/TCP->8080`. The name, the node port and the target port are optional. */
function portText({ name, port, nodePort, protocol = "TCP", targetPort = port }: PortSpec): string {
  const namePart = name ? `${name}=` : "";
  const nodePortPart = nodePort ? `:${nodePortText(nodePort)}` : "";
  const targetPart = targetPort === port ? "" : `->${targetPort}`;
  return `${namePart}${port}${nodePortPart}/${protocol}${targetPart}`;
}

/** Gives the values of each field as text, with one entry for each line that the field takes in the table. */
function fieldTexts(spec: ServiceSpec = {}): Record<string, readonly string[]> {
  const { type, clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ports, selector, healthCheckNodePort, ...rest } =
    spec;
  const values = {
    type,
    clusterIPs: clusterIPs ?? clusterIP,
    ipFamilies: ipFamilies?.join(", "),
    ipFamilyPolicy,
    ports: ports?.map(portText),
    selector: selector && labelTexts(selector),
    healthCheckNodePort: healthCheckNodePort && nodePortText(healthCheckNodePort),
    ...rest,
  };
  return Object.fromEntries(Object.entries(values).map(([field, value]) => [field, [value ?? []].flat().map(String)]));
}

interface FieldComparison {
  readonly field: string;
  readonly before: readonly string[];
  readonly after: readonly string[];
}

/** Shows the spec before and after the change: side by side if that fits the terminal, and otherwise as a list. */
function comparisonLines({ before, after }: ServiceChange, terminal: Terminal): string[] {
  const fields = compareFields(before, after ?? before);
  const header = ["FIELD", "BEFORE", after ? "AFTER" : "AFTER (NOT APPLIED)"];
  const rows = fields.flatMap(sideBySideRows);
  const fits = INDENT.length + gridWidth([header, ...rows]) <= (terminal.columns ?? Infinity);
  if (fits) return columnLines(rows, terminal, { header, indent: INDENT });
  return fields.flatMap(listEntries).flatMap((entry) => detailLines(entry, terminal));
}

function compareFields(before: ServiceSpec | undefined, after: ServiceSpec | undefined): FieldComparison[] {
  const beforeTexts = fieldTexts(before);
  const afterTexts = fieldTexts(after);
  return Object.keys({ ...beforeTexts, ...afterTexts }).map((field) => ({
    field,
    before: beforeTexts[field] ?? [],
    after: afterTexts[field] ?? [],
  }));
}

function sideBySideRows({ field, before, after }: FieldComparison): string[][] {
  return Array.from({ length: Math.max(before.length, after.length) }, (_, index) =>
    index === 0 ? [field, before[0] ?? "-", after[0] ?? "-"] : ["", before[index] ?? "", after[index] ?? ""],
  );
}

/** A field that changes is listed twice, and one that stays as it is only once. */
function listEntries({ field, before, after }: FieldComparison): string[] {
  const beforeText = before.join(", ");
  const afterText = after.join(", ");
  if (beforeText === afterText) return afterText ? [`${field}: ${afterText}`] : [];
  return [`${field} before: ${beforeText || "-"}`, `${field} after: ${afterText || "-"}`];
}
