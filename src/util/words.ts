const MAX_QUOTED_LENGTH = 100;
const MAX_MESSAGE_LENGTH = 400;
export const MAX_LISTED = 4;

/** Quotes text from the cluster or the user, so that empty or padded text shows. Long text is cut short. */
export function quoted(text: string): string {
  return `"${shortened(text, MAX_QUOTED_LENGTH)}"`;
}

/** Quotes another program's message. It may be longer than other text, because the cause often comes last. */
export function quotedMessage(text: string): string {
  return `"${shortened(text, MAX_MESSAGE_LENGTH)}"`;
}

export function shortened(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength)}...` : text;
}

/** "a", "a and b", "a, b and c"; a long list ends "and 7 more". `total` counts items that were left off. */
export function listed(items: readonly string[], total: number = items.length): string {
  if (total <= MAX_LISTED) return listedInFull(items);
  return listedInFull([...items.slice(0, MAX_LISTED - 1), `${total - (MAX_LISTED - 1)} more`]);
}

export function listedInFull(items: readonly string[]): string {
  const last = items.at(-1) ?? "";
  return items.length > 1 ? `${items.slice(0, -1).join(", ")} and ${last}` : last;
}

/** Writes a count with commas, such as 10,000. */
export function grouped(count: bigint | number): string {
  return count.toLocaleString("en");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function capitalized(text: string): string {
  return `${text.charAt(0).toUpperCase()}${text.slice(1)}`;
}
