import type { FreeBlocks } from "../../queries/ranges/types.ts";
import { groupBy } from "../../util/collections.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";
import { sentence } from "../view/wording.ts";

const INDENT = "  ";

/** The answer of `ranges --free`, as blocks of lines. */
export function freeLines({ within, length, blocks, isWithheld, unknown }: FreeBlocks, terminal: Terminal): string[][] {
  if (blocks.length === 0 && !isWithheld) return [[`No /${length} is free in ${within.text}.`]];
  const gaps = groupBy(unknown, ({ reason }) => reason).flatMap((same) => {
    const contexts = same.flatMap(({ context }) => context ?? []).join(", ");
    const text = contexts === "" ? sentence(same[0].reason) : `${contexts}: ${same[0].reason}.`;
    return paragraph(text, terminal, INDENT, 2 * INDENT.length);
  });
  if (isWithheld) return [[`No /${length} of ${within.text} is known to be free:`, ...gaps]];
  const heading =
    gaps.length > 0
      ? `The first /${length} blocks in ${within.text} that overlap nothing known:`
      : `The first free /${length} blocks in ${within.text}:`;
  return [
    [...paragraph(heading, terminal), ...blocks.map((block) => INDENT + block)],
    gaps.length > 0 ? ["They may overlap what is unknown:", ...gaps] : [],
    paragraph("Name other networks to avoid with --reserved, such as the nodes' whole subnet.", terminal),
  ];
}
