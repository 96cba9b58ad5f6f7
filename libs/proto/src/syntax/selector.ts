import type { LabelSelector } from "../argo/fields.ts";

/**
 * Kubernetes label selection; an empty selector matches everything.
 * Throws on an expression that Kubernetes would refuse, so that a typo is not read as "matches nothing".
 */
export function matchesSelector(selector: LabelSelector, labels: Readonly<Record<string, string>>): boolean {
  const label = (key: string): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
  const expressions = (selector.matchExpressions ?? []).map(({ key, operator, values = [] }) => {
    const value = label(key);
    if (operator === "Exists" || operator === "DoesNotExist") {
      if (values.length > 0) throw new Error(`label selector on "${key}": ${operator} takes no values`);
      return (value !== undefined) === (operator === "Exists");
    }
    if (operator !== "In" && operator !== "NotIn") {
      throw new Error(`label selector on "${key}": "${operator}" is not In, NotIn, Exists or DoesNotExist`);
    }
    if (values.length === 0)
      throw new Error(`label selector on "${key}": ${operator} needs at least one value`);
    return (value !== undefined && values.includes(value)) === (operator === "In");
  });
  return (
    expressions.every(Boolean) &&
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => label(key) === value)
  );
}

const NAME = /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i;
const DNS_SUBDOMAIN = /^[a-z\d]([a-z\d-]*[a-z\d])?(\.[a-z\d]([a-z\d-]*[a-z\d])?)*$/;

/** The rule for the names of most objects, and for the prefix of a label's key. */
export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

export function isLabelKey(text: string): boolean {
  const slash = text.indexOf("/");
  return NAME.test(text.slice(slash + 1)) && (slash < 0 || isDnsSubdomain(text.slice(0, slash)));
}

export function isLabelValue(text: string): boolean {
  return text === "" || NAME.test(text);
}

type Expression = NonNullable<LabelSelector["matchExpressions"]>[number];

/** The comma-separated terms of a selector's text form. */
export function selectorTerms(text: string): string[] {
  return text.trim() === "" ? [] : text.split(/,(?![^(]*\))/).map((term) => term.trim());
}

/** Reads the text form of a label selector, such as `tier=web,env in (dev,test),!legacy`. Throws on any other. */
export function parseLabelSelector(text: string): LabelSelector {
  return {
    matchExpressions: selectorTerms(text).map((term) => {
      const expression = parseTerm(term);
      if (expression && isLabelKey(expression.key) && (expression.values ?? []).every(isLabelValue))
        return expression;
      throw new Error(`cannot read ${JSON.stringify(term)}`);
    }),
  };
}

function parseTerm(term: string): Expression | undefined {
  const [, not, key, rest = ""] = /^(!?)\s*([\w./-]+)\s*(.*)$/s.exec(term) ?? [];
  if (key === undefined) return undefined;
  if (rest === "") return { key, operator: not ? "DoesNotExist" : "Exists" };
  if (not) return undefined;
  const [, sign, value = ""] = /^(==?|!=)\s*(.*)$/.exec(rest) ?? [];
  if (sign) return { key, operator: sign === "!=" ? "NotIn" : "In", values: [value] };
  const [, word, list = ""] = /^(in|notin)\s*\((.*)\)$/s.exec(rest) ?? [];
  // As in Kubernetes, `in (a,)` also names the empty value.
  const values = list.split(",").map((one) => one.trim());
  return values.some(Boolean) ? { key, operator: word === "in" ? "In" : "NotIn", values } : undefined;
}
