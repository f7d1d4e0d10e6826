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

/** A flag that is followed by another flag, or by nothing, is a switch that is turned on. */
export function lastValue(words: readonly string[], flag: string): string | undefined {
  const value = flagValues([...words, "--"], `--${flag}`, `-${flag}`).at(-1);
  return value?.startsWith("-") ? "true" : value;
}

/** Some installers wrap the whole command line in `sh -c`. */
export function splitShellScript(word: string): string[] {
  return /\s--/.test(word) ? word.replace(/["'\\]/g, "").split(/[\s;&|]+/) : [word];
}

export function tagOfImage(image: string = ""): string | undefined {
  return /:([^:/]+)$/.exec(image.split("@")[0] ?? "")?.[1];
}
