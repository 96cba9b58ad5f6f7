/** The coordinator reads 16 KiB of headers, and the browser's own take some of that. */
const MAX_TOKEN_LENGTH = 15_000;

export type PastedToken = { readonly token: string } | { readonly problem: string };

/** The token in what a person pasted, which may be a whole header or a quoted value from a kubeconfig. */
export function readPastedToken(text: string): PastedToken {
  const token = unquote(unquote(text).replace(/^(?:(?:authorization|token):\s*)?(?:bearer(?:\s+|$))?/i, ""));
  if (token === "") return { problem: "There is no token in what you entered." };
  if (token.length > MAX_TOKEN_LENGTH) {
    const [length, limit] = [token.length, MAX_TOKEN_LENGTH].map((amount) => amount.toLocaleString("en"));
    return { problem: `It is too long: it has ${length} characters, and a token may have ${limit}.` };
  }
  if (/[^!-~]/.test(token))
    return { problem: "It has a space or a character outside ASCII, and a token has neither." };
  return { token };
}

function unquote(text: string): string {
  return text.trim().replace(/^(["'])(.*)\1$/s, "$2");
}
