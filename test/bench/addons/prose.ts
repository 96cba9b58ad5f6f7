import { Random } from "../../simulation/random.ts";

const NOUNS = `address agent alert backend batch bucket buffer cache certificate channel claim client cluster
  container credential deadline domain endpoint entry event filter gateway group header host identity image index
  interval label limit listener member metric mount namespace node owner path peer period policy pool port probe
  profile protocol proxy query queue quota receiver record region replica request resource retention role route
  rule sample scheme secret selector series server session shard source storage target template tenant threshold
  timeout token topology volume window worker zone`.split(/\s+/);
const VERBS = `allows applies controls defines describes disables enables holds limits lists matches names
  overrides replaces requires selects`.split(/\s+/);
const LINKS = [
  "of the",
  "for each",
  "in the",
  "that belongs to the",
  "unless there is a",
  "before the",
  "with a",
];

/** Made-up names and sentences. The same seed gives the same text. */
export class Prose extends Random {
  oneOf<Item>(items: readonly Item[]): Item {
    const item = this.pick(items);
    if (item === undefined) throw new Error("There is nothing to choose from");
    return item;
  }

  /** Between `low` and `high` results of `make`. */
  some<Item>(low: number, high: number, make: (index: number) => Item): Item[] {
    return Array.from({ length: this.integer(low, high) }, (_, index) => make(index));
  }

  noun(): string {
    return this.oneOf(NOUNS);
  }

  /** In camel case. */
  field(): string {
    return this.noun() + this.some(1, 2, () => capitalized(this.noun())).join("");
  }

  metric(): string {
    return [...this.some(2, 3, () => this.noun()), this.oneOf(["total", "seconds", "bytes"])].join("_");
  }

  sentence(): string {
    const tail = this.some(0, 3, () => ` ${this.oneOf(LINKS)} ${this.noun()}`).join("");
    return `The ${this.noun()} ${this.oneOf(VERBS)} the ${this.noun()} ${this.noun()}${tail}.`;
  }

  paragraph(low: number, high: number): string {
    return this.some(low, high, () => this.sentence()).join(" ");
  }
}

export function capitalized(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}

/** Breaks text into lines of at most `width` characters, at spaces. */
export function wrap(text: string, width: number): string[] {
  return text.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)`, "g")) ?? [];
}
