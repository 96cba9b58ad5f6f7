import unidecode from "unidecode";

const MAX_NAME_LENGTH = 253;
const SLUG_LENGTH = 50;
/** What is not spelt as Unidecode spells it. */
const SPELLINGS: Readonly<Record<string, string>> = { "&": "and", "@": "at", "'": "", '"': "", "’": "" };

/** Argo CD's `normalize`, also behind every `…Normalized` parameter. */
export function normalizeName(text: string): string {
  const replaced = text.toLowerCase().replace(/[^a-z0-9.-]/gu, "-");
  return replaced.slice(0, MAX_NAME_LENGTH).replace(/^[-.]+|[-.]+$/g, "");
}

/** ASCII words joined by single dashes. With `wholeWords`, a long result is cut at a dash where there is one. */
export function slugify(text: string, maxLength = SLUG_LENGTH, wholeWords = true): string {
  const slug = (wholeWords ? text : text.slice(0, maxLength))
    .replace(/[^\w]/gu, (character) => SPELLINGS[character] ?? unidecode(character))
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/^-|-$/g, "");
  if (maxLength <= 0 || slug.length <= maxLength) return slug;
  const dash = slug.lastIndexOf("-", maxLength);
  return slug.slice(0, dash < 0 ? maxLength : dash);
}

export function isLegalName(name: string): boolean {
  return (
    name.length <= MAX_NAME_LENGTH &&
    name.split(".").every((part) => /^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(part))
  );
}
