import { indexBy, unique } from "./collections.ts";

/** This is the longest value that a label can have. */
const MAX_LENGTH_FOR_TYPOS = 63;
const NEIGHBOURS_ON_EACH_SIDE = 2;

export function sortedLetters(text: string): string {
  return text.split("").sort().join("");
}

function backwards(text: string): string {
  return text.split("").reverse().join("");
}

/** Two words that differ by one typo have one of these in common. */
function withAndWithoutEachLetter(word: string): string[] {
  if (word.length > MAX_LENGTH_FOR_TYPOS) return [word];
  return [word, ...word.split("").map((_, place) => word.slice(0, place) + word.slice(place + 1))];
}

/** Words in the order of some form of theirs, such as their letters from last to first. */
class Dictionary {
  readonly #formOf: (word: string) => string;
  readonly #wordsByForm: ReadonlyMap<string, readonly string[]>;
  readonly #forms: readonly string[];

  constructor(words: readonly string[], formOf: (word: string) => string) {
    this.#formOf = formOf;
    this.#wordsByForm = indexBy(words, (word) => [formOf(word.toLowerCase())]);
    this.#forms = [...this.#wordsByForm.keys()].sort();
  }

  /** A word for each of the forms that come just before and after this word's. */
  around(word: string): string[] {
    const form = this.#formOf(word.toLowerCase());
    let low = 0;
    let high = this.#forms.length;
    while (low < high) {
      const middle = Math.floor((low + high) / 2);
      if ((this.#forms[middle] ?? "") < form) low = middle + 1;
      else high = middle;
    }
    return this.#forms
      .slice(Math.max(0, low - NEIGHBOURS_ON_EACH_SIDE), low + NEIGHBOURS_ON_EACH_SIDE)
      .flatMap((each) => this.#wordsByForm.get(each)?.[0] ?? []);
  }
}

/** Finds the words that are spelt like another, without going through them all. It ignores case. */
export class SpellingIndex {
  readonly #byTypo: ReadonlyMap<string, readonly string[]>;
  readonly #dictionaries: readonly Dictionary[];

  constructor(words: readonly string[]) {
    this.#byTypo = indexBy(words, (word) => withAndWithoutEachLetter(word.toLowerCase()));
    this.#dictionaries = [String, backwards, sortedLetters].map((formOf) => new Dictionary(words, formOf));
  }

  /** Every word that is at most one typo away, and the few that come closest in their start, their end or their letters. */
  alike(word: string): string[] {
    return unique([
      ...withAndWithoutEachLetter(word.toLowerCase()).flatMap((each) => this.#byTypo.get(each) ?? []),
      ...this.#dictionaries.flatMap((dictionary) => dictionary.around(word)),
    ]);
  }
}
