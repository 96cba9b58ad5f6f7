import type { LabelSelector } from "@flotilla/proto";
import { splitList } from "@flotilla/runtime";
import { ApiFailure } from "../errors.ts";

type Expression = NonNullable<LabelSelector["matchExpressions"]>[number];

/** Reads the text form of a label selector, such as `tier=web,env in (dev,test),!legacy`. */
export function parseSelector(text: string): LabelSelector {
  const terms = text.trim() === "" ? [] : text.split(/,(?![^(]*\))/);
  return { matchExpressions: terms.map((term) => parseTerm(term.trim())) };
}

function parseTerm(term: string): Expression {
  const [, not, key, rest = ""] = /^(!?)\s*([\w./-]+)\s*(.*)$/s.exec(term) ?? [];
  if (key && rest === "") return { key, operator: not ? "DoesNotExist" : "Exists" };
  if (key && !not) {
    const [, sign, value = ""] = /^(==?|!=)\s*([\w.-]*)$/.exec(rest) ?? [];
    if (sign) return { key, operator: sign === "!=" ? "NotIn" : "In", values: [value] };
    const [, word, list = ""] = /^(in|notin)\s*\(([\w\s.,-]*)\)$/.exec(rest) ?? [];
    const values = splitList(list);
    if (values.length > 0) return { key, operator: word === "in" ? "In" : "NotIn", values };
  }
  throw new ApiFailure("invalid", `selector: cannot read ${JSON.stringify(term)}`);
}
