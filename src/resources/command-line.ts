/** Every value of a flag, in order, whether written `--flag=value` or `--flag value`. */
export function flagValues(words: readonly string[], ...spellings: string[]): string[] {
  return words.flatMap((word, index) => {
    if (spellings.includes(word)) return words[index + 1] ?? [];
    const spelling = spellings.find((candidate) => word.startsWith(`${candidate}=`));
    return spelling === undefined ? [] : word.slice(spelling.length + 1);
  });
}

/** A boolean as Go reads it. Undefined for any other text, such as a reference to a variable. */
export function switchValue(text: string | undefined): boolean | undefined {
  if (/^(1|t|true)$/i.test(text ?? "")) return true;
  return /^(0|f|false)$/i.test(text ?? "") ? false : undefined;
}
