import picocolors from "picocolors";
import { NEW_NODE_PORT, type PortSpec, type ServiceSpec } from "../../model/service-spec.ts";
import { isTrouble, type Movements, type Preflight, type ServiceChange } from "../../queries/preflight/types.ts";
import { counted } from "../../util/words.ts";
import { gridWidth } from "../terminal/grid.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, sections, type Terminal } from "../terminal/text.ts";
import { objectName, sentence, table } from "./common.ts";

const HEADLINES: Readonly<Record<ServiceChange["outcome"], string>> = {
  created: "would be created",
  changed: "would change",
  unchanged: "keeps its addresses and ports",
  "no-effect": "the change would succeed WITHOUT EFFECT",
  refused: "would be REFUSED",
  panic: "the apiserver would PANIC",
  unknown: "the outcome is unknown",
};

const NOT_EXAMINED =
  "Not examined: admission webhooks, quotas, whether the namespace exists, and fields other than those shown.";

export function formatPreflight({ services }: Preflight, terminal: Terminal): string {
  const [failing, open] = [
    services.filter(isTrouble).length,
    services.filter(({ outcome }) => outcome === "unknown").length,
  ];
  const tallies = [failing > 0 && `${failing} would fail or have no effect`, open > 0 && `${open} unknown`].filter(
    Boolean,
  );
  return sections([
    ...services.map((change) => changeLines(change, terminal)),
    [
      `${counted(services.length, "Service")} checked: ${tallies.join(", ") || "no obstacle found"}.`,
      ...paragraph(NOT_EXAMINED, terminal, "", 2),
    ],
  ]);
}

function changeLines(change: ServiceChange, terminal: Terminal): string[] {
  const {
    object,
    outcome,
    likeliest,
    before,
    after,
    reason,
    wayRound,
    commands,
    clusterIPs,
    nodePorts,
    wiped = [],
    notes,
  } = change;
  const colors = picocolors.createColors(terminal.hasColor);
  const line = (label: string, text: string | undefined): string[] =>
    text ? paragraph(`${label}: ${text}`, terminal, "  ", 4) : [];
  const headline = `${objectName(object)}: ${HEADLINES[outcome]}${likeliest ? `; most likely it ${HEADLINES[likeliest]}` : ""}`;
  return [
    ...paragraph(headline, terminal, "", 2).map(isTrouble(change) ? colors.red : colors.bold),
    ...beforeAndAfter(before, after, terminal),
    ...line("ClusterIPs", moved(clusterIPs)),
    ...line("Node ports", moved(nodePorts)),
    ...line("Wiped", wiped.join(", ")),
    ...line("Why", reason && sentence(reason)),
    ...line("Way round", wayRound),
    ...commands.flatMap((words) => commandLines(words, terminal, "    ")),
    ...notes.flatMap((note) => line("Note", `${note}.`)),
  ];
}

function moved(movements: Movements | undefined): string {
  const verbs = { keeps: movements?.kept, allocates: movements?.allocated, releases: movements?.released };
  return Object.entries(verbs)
    .flatMap(([verb, values = []]) => (values.length > 0 ? `${verb} ${values.join(", ")}` : []))
    .join("; ");
}

function nodePortText(port: number): string {
  return port === NEW_NODE_PORT ? "new" : String(port);
}

function portText({ name, port, nodePort, protocol = "TCP", targetPort = port }: PortSpec): string {
  return `${name ? `${name}=` : ""}${port}${nodePort ? `:${nodePortText(nodePort)}` : ""}/${protocol}${targetPort === port ? "" : `->${targetPort}`}`;
}

/** Each field as the lines of its cell. */
function cells(spec: ServiceSpec = {}): Record<string, readonly string[]> {
  const { type, clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ports, selector, healthCheckNodePort, ...rest } =
    spec;
  const values = {
    type,
    clusterIPs: clusterIPs ?? clusterIP,
    ipFamilies: ipFamilies?.join(", "),
    ipFamilyPolicy,
    ports: ports?.map(portText),
    selector: selector && Object.entries(selector).map(([key, value = ""]) => `${key}=${value}`),
    healthCheckNodePort: healthCheckNodePort && nodePortText(healthCheckNodePort),
    ...rest,
  };
  return Object.fromEntries(Object.entries(values).map(([field, value]) => [field, [value ?? []].flat().map(String)]));
}

/** Side by side or, where long selectors leave no room, each field once and only the changed ones twice. */
function beforeAndAfter(
  before: ServiceSpec | undefined,
  stored: ServiceSpec | undefined,
  terminal: Terminal,
): string[] {
  const after = stored ?? before;
  const [header, rows] = [["FIELD", "BEFORE", stored ? "AFTER" : "AFTER (NOT APPLIED)"], comparison(before, after)];
  if (gridWidth([header, ...rows]) + 2 <= (terminal.columns ?? Infinity)) return table(header, rows, terminal, "  ");
  const [old, next] = [cells(before), cells(after)];
  return Object.keys({ ...old, ...next }).flatMap((field) => {
    const [was = "", is = ""] = [old[field]?.join(", "), next[field]?.join(", ")];
    const versions =
      was === is ? (is ? [`${field}: ${is}`] : []) : [`${field} before: ${was || "-"}`, `${field} after: ${is || "-"}`];
    return versions.flatMap((line) => paragraph(line, terminal, "  ", 4));
  });
}

function comparison(before: ServiceSpec | undefined, after: ServiceSpec | undefined): string[][] {
  const [old, next] = [cells(before), cells(after)];
  return Object.keys({ ...old, ...next }).flatMap((field) => {
    const [was = [], is = []] = [old[field], next[field]];
    const cell = (lines: readonly string[], index: number): string => lines[index] ?? (index === 0 ? "-" : "");
    return Array.from({ length: Math.max(was.length, is.length) }, (_, index) => [
      index === 0 ? field : "",
      cell(was, index),
      cell(is, index),
    ]);
  });
}
