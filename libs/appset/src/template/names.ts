const MAX_NAME_LENGTH = 253;
const SLUG_LENGTH = 50;
/** Latin letters that are not a plain letter plus an accent. */
const SPELLINGS: Readonly<Record<string, string>> = {
  "&": "and",
  "@": "at",
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  đ: "d",
  ł: "l",
  þ: "th",
};

/** Argo CD's `normalize`, also behind every `…Normalized` parameter. */
export function normalizeName(text: string): string {
  const replaced = text.toLowerCase().replace(/[^a-z0-9.-]/gu, "-");
  return replaced.slice(0, MAX_NAME_LENGTH).replace(/^[-.]+|[-.]+$/g, "");
}

/** Words joined by single dashes. With `wholeWords`, a long result is cut at a dash where there is one. */
export function slugify(text: string, maxLength = SLUG_LENGTH, wholeWords = true): string {
  const slug = (wholeWords ? text : text.slice(0, maxLength))
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\p{M}'"’]/gu, "")
    .replace(/[^a-z0-9]/gu, (character) => SPELLINGS[character] ?? "-")
    .replace(/-+/g, "-")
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
