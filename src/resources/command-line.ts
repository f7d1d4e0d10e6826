/** Every value of a flag, in order, whether written `--flag=value` or `--flag value`. */
export function flagValues(words: readonly string[], ...spellings: string[]): string[] {
  return words.flatMap((word, index) => {
    if (spellings.includes(word)) return words[index + 1] ?? [];
    const spelling = spellings.find((candidate) => word.startsWith(`${candidate}=`));
    return spelling === undefined ? [] : word.slice(spelling.length + 1);
  });
}
