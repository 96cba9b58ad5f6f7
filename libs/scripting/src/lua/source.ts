/** The global through which `adaptSource` routes every concatenation. */
export const CONCAT_MARK = "__concat51";

const TOKEN =
  /--\[(=*)\[[\s\S]*?\]\1\]|--[^\n]*|\[(=*)\[[\s\S]*?\]\2\]|"(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'|\.\.\.?/g;

/**
 * Makes a Lua 5.1 script mean the same in 5.4, keeping its line numbers.
 * In 5.1 an unknown escape such as `"\."` is the character itself, and `"" .. 4 / 2` is "2", not "2.0".
 */
export function adaptSource(source: string): string {
  return source.replace(TOKEN, (token) => {
    if (token === "..") return ` .. ${CONCAT_MARK} .. `;
    if (!/^["']/.test(token)) return token;
    return token.replace(/\\([\s\S])/g, (sequence, char) =>
      /[abfnrtv\\"'\d\n]/.test(char) ? sequence : char,
    );
  });
}

/** A JSON value as a Lua expression. Real tables, unlike proxies, behave as scripts expect under `pairs` and `#`. */
export function toLuaLiteral(value: unknown): string {
  if (typeof value === "string") {
    return `"${value.replace(/["\\\0\n\r]/g, (char) => `\\${String(char.charCodeAt(0)).padStart(3, "0")}`)}"`;
  }
  if (typeof value === "number") return Number.isFinite(value) ? String(value) : "nil";
  if (typeof value === "boolean" || typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return "nil";
  if (Array.isArray(value)) return `{${value.map(toLuaLiteral).join(",")}}`;
  return `{${Object.entries(value)
    .map(([key, item]) => `[${toLuaLiteral(key)}]=${toLuaLiteral(item)}`)
    .join(",")}}`;
}
