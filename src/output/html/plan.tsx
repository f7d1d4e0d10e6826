import type { VNode } from "preact";
import type { Finding } from "../../model/report.ts";
import type { DrawnPlan, RangeMap } from "../../queries/ranges/maps/types.ts";
import type { ClusterOverlap, RangeUse } from "../../queries/ranges/types.ts";
import { Node } from "../../resources/core/node.ts";
import { groupBy } from "../../util/collections.ts";
import { grouped, listed } from "../../util/words.ts";
import { NO_OVERLAP, OVERLAP_IS_NO_FAULT, sharerSentences } from "../view/between-clusters.ts";
import { conversionSentences, familyRows } from "../view/families.ts";
import { amount, rangeName, rangeWithName, sentence } from "../view/wording.ts";
import { CellMap, type NodeFaults } from "./map.tsx";
import { Sentences, Table } from "./parts.tsx";

interface PlanProps {
  readonly plan: DrawnPlan;
  readonly findings: readonly Finding[];
}

export function AddressPlan({ plan, findings }: PlanProps): VNode {
  const faults = nodeFaults(findings);
  const families = familyRows(plan);
  return (
    <>
      {plan.maps.length === 0 && <p>No range is known.</p>}
      {plan.maps.map((map) => (
        <RangeCard map={map} faults={faults} />
      ))}
      {families.length > 0 && (
        <div class="card families">
          <Table header={["IP families", "IPv4", "IPv6", "Both", "None"]} rows={families} />
          {plan.dualStack.hasBegun && <Sentences sentences={conversionSentences(plan.dualStack)} />}
        </div>
      )}
    </>
  );
}

function nodeFaults(findings: readonly Finding[]): NodeFaults {
  const onNodes = findings.filter(({ object, severity }) => object.kind === Node.kind && severity !== "info");
  const byNode = groupBy(onNodes, ({ object }) => object.name);
  return new Map(byNode.map((ofNode) => [ofNode[0].object.name, ofNode.map(({ rule }) => rule)]));
}

function RangeCard({ map, faults }: { readonly map: RangeMap; readonly faults: NodeFaults }): VNode {
  const { range, family, cells } = map;
  const remarks = range ? remarksOn(range) : ["No known range holds them, so the free blocks are unknown."];
  return (
    <article class="card range">
      {range ? <RangeHeading range={range} /> : <h3>Nodes' {family} ranges</h3>}
      <p class="muted">{[cells.length > 0 ? scaleOf(map) : [], remarks].flat().join(" ")}</p>
      {cells.length > 0 && <CellMap map={map} faults={faults} />}
    </article>
  );
}

function scaleOf({ range, cells, cellSize, cellCount = 0n, omitsFreeCells }: RangeMap): string[] {
  const claimedCount = cells.filter(({ type }) => type === "node").length;
  const cell = claimedCount > 0 ? `a ${cellSize} block for a node` : `a ${cellSize}`;
  // A range that is counted in addresses can still run out of blocks.
  const countsAddresses = claimedCount > 0 && range?.unit === "IPs";
  return [
    `Each cell is ${cellSize === "IP" ? "one address" : cell}.`,
    ...(countsAddresses ? [`Nodes have ${grouped(claimedCount)} of the ${amount(cellCount)} blocks.`] : []),
    ...(omitsFreeCells ? ["The free ones are not drawn."] : []),
  ];
}

function RangeHeading({ range }: { readonly range: RangeUse }): VNode {
  const { cidr, addresses = cidr, used, total, unit, leaked = 0 } = range;
  const units = unit === "IPs" ? unit : `blocks (${unit})`;
  const size = `${amount(BigInt(total))} ${units}`;
  const leaks = leaked > 0 ? `, ${grouped(leaked)} leaked` : "";
  return (
    <div class="range-heading">
      <h3>
        <code>{addresses}</code> {rangeName(range)}
      </h3>
      {used === undefined ? (
        <span>{size}, not counted</span>
      ) : (
        <label>
          {amount(BigInt(used))} of {size} used{leaks}{" "}
          <meter value={Number(used) / (Number(total) || 1)} high={0.9} optimum={0} />
        </label>
      )}
    </div>
  );
}

function remarksOn({ certainty, because, closed, overlaps }: RangeUse): string[] {
  return [
    `Source: ${because} (${certainty}).`,
    ...(closed === undefined ? [] : [sentence(`it is closed, because ${closed}`)]),
    ...(overlaps.length > 0 ? [`It overlaps ${listed(overlaps.map(rangeWithName))}.`] : []),
  ];
}

export function BetweenClusters({ overlaps }: { readonly overlaps: readonly ClusterOverlap[] }): VNode {
  const rows = overlaps.map(({ cidr, addresses = cidr, ranges }) => [
    <code>{addresses}</code>,
    sharerSentences(ranges).map((line) => <div>{line}</div>),
  ]);
  return (
    <div class="card">
      <h3>Between clusters</h3>
      {overlaps.length > 0 && <Table header={["Addresses", "Are in"]} rows={rows} />}
      <p class="muted">{overlaps.length > 0 ? OVERLAP_IS_NO_FAULT : NO_OVERLAP}</p>
    </div>
  );
}
