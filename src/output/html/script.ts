/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
// These functions run in the reader's browser, and get there as their own source text. So they may use only each other
// and the browser's globals: no import, no constant of this file, and no named function inside another.

function start(): void {
  for (const map of all(document, ".map")) makeNavigable(map);
  addEventListener("beforeprint", openForPrinting);
  const form = document.querySelector("form");
  if (!form) return;
  const unpacked = unpackWhenNeeded(form);
  form.addEventListener("input", () => void unpacked.then(() => filter(form)));
  // The fields are cleared only after the event.
  form.addEventListener("reset", () => setTimeout(() => form.dispatchEvent(new Event("input"))));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
}

function all<T extends HTMLElement>(root: ParentNode, selector: string): T[] {
  return [...root.querySelectorAll<T>(selector)];
}

/** Thousands of findings take a moment to unpack, so that waits until the reader turns to the filters or opens them. */
async function unpackWhenNeeded(form: HTMLFormElement): Promise<void> {
  const holders = all(document, "[data-packed]");
  await new Promise((resolve) => {
    form.addEventListener("focusin", resolve);
    form.addEventListener("input", resolve);
    for (const holder of holders) holder.addEventListener("toggle", resolve);
  });
  await Promise.all(holders.map(unpack));
}

/** The markup comes from the same components as the rest of the page, so its text is escaped. */
async function unpack(holder: HTMLElement): Promise<void> {
  const bytes = Uint8Array.from(atob(holder.dataset.packed ?? ""), (character) => character.charCodeAt(0));
  const unzipped = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  holder.insertAdjacentHTML("beforeend", await new Response(unzipped).text());
}

function filter(form: HTMLFormElement): void {
  const choices = all<HTMLSelectElement>(form, "select").filter(({ value }) => value !== "");
  const words = form.querySelector("input")?.value.toLowerCase().match(/\S+/g) ?? [];
  const isFiltered = choices.length + words.length > 0;
  for (const group of all(document, ".rule")) {
    for (const row of all(group, ".finding")) {
      const hasChoices = choices.every(({ name, value }) => (row.dataset[name] ?? group.dataset[name]) === value);
      row.hidden = !hasChoices || !hasWords(row, group, words);
    }
    updateCounts(group, isFiltered);
  }
  const status = document.querySelector("#matches");
  const counts = [matchCount(document), all(document, ".finding").length].map((count) => count.toLocaleString("en"));
  if (status) status.textContent = isFiltered ? `Findings that match the filter: ${counts.join(" of ")}.` : "";
}

function hasWords(row: HTMLElement, group: HTMLElement, words: readonly string[]): boolean {
  if (words.length === 0) return true;
  const text = `${group.dataset.rule ?? ""} ${row.textContent}`.toLowerCase();
  return words.every((word) => text.includes(word));
}

function matchCount(root: ParentNode): number {
  return all(root, ".finding:not([hidden])").length;
}

function updateCounts(group: HTMLElement, isFiltered: boolean): void {
  const more = group.querySelector<HTMLDetailsElement>(".more");
  for (const part of more ? [group, more] : [group]) {
    const count = matchCount(part);
    const label = part.querySelector(".count");
    if (label) label.textContent = count.toLocaleString("en");
    part.hidden = count === 0;
  }
  // Laying out thousands of rows on each keystroke would be slow.
  const maxOpened = 200;
  if (more) more.open = isFiltered && matchCount(more) <= maxOpened;
}

/** Tab stops once in a map, and the arrow keys move within it. */
function makeNavigable(map: HTMLElement): void {
  const cells = all(map, "i");
  const entry =
    map.querySelector<HTMLElement>(".overlap, .fault, .leak") ??
    map.querySelector<HTMLElement>(":not(.free, .gap)") ??
    cells[0];
  if (entry) entry.tabIndex = 0;
  map.addEventListener("keydown", (event) => {
    const current = cells.findIndex((cell) => cell === event.target);
    const next = cells[indexAfterKey(event.key, current, map)];
    if (!next || event.altKey) return;
    event.preventDefault();
    next.tabIndex = 0;
    next.focus();
    if (next !== cells[current]) cells[current]?.removeAttribute("tabindex");
  });
}

function indexAfterKey(key: string, index: number, map: HTMLElement): number {
  const columnCount = getComputedStyle(map).gridTemplateColumns.split(" ").length;
  const targets: Partial<Record<string, number>> = {
    ArrowLeft: index - 1,
    ArrowRight: index + 1,
    ArrowUp: index - columnCount,
    ArrowDown: index + columnCount,
    Home: 0,
    End: map.childElementCount - 1,
  };
  return targets[key] ?? -1;
}

/** Paper cannot be clicked, so every listed finding is printed with its evidence and its fix. */
function openForPrinting(): void {
  const closed = all<HTMLDetailsElement>(document, ".rule > .finding:not([open])");
  for (const row of closed) row.open = true;
  addEventListener("afterprint", () => closed.forEach((row) => (row.open = false)), { once: true });
}

const FUNCTIONS = [
  start,
  all,
  unpackWhenNeeded,
  unpack,
  filter,
  hasWords,
  matchCount,
  updateCounts,
  makeNavigable,
  indexAfterKey,
  openForPrinting,
];

export const SCRIPT = `${FUNCTIONS.join("\n")}\n${start.name}();`;
