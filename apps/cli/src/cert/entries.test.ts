import { expect, test } from "vitest";
import { withHostKeys } from "./entries.ts";

const key = (seed, algorithm = "ssh-ed25519") => `${algorithm} ${btoa(`\0\0\0\0${algorithm}${seed}`)}`;
const known = `# by hand\na,b ${key(1)}\na ${key(2, "ssh-rsa")}\n`;

test("adding a key keeps the others, and adding it again changes nothing", () => {
  const once = withHostKeys(known, `# c:22 SSH-2.0\r\nc ${key(3)}\r\n`, false);
  expect(once).toBe(`${known}c ${key(3)}\n`);
  expect(withHostKeys(once, `c ${key(3)}`, false)).toBe(once);
});

test("another key for a known host needs upsert, which leaves that line's other hosts alone", () => {
  expect(() => withHostKeys(known, `a ${key(9)}`, false)).toThrow(/has another ssh-ed25519 key/);
  expect(() => withHostKeys(known, `a ${key(1)}\nb ${key(9)}`, false)).toThrow(/has another/);
  expect(withHostKeys(known, `a ${key(9)}`, true)).toBe(
    `# by hand\nb ${key(1)}\na ${key(2, "ssh-rsa")}\na ${key(9)}\n`,
  );
});

test("a revoked key stays revoked when the same key is added", () => {
  expect(withHostKeys(`@revoked a ${key(1)}\n`, `a ${key(1)}`, true)).toContain("@revoked");
});

test.each(["", "# nothing", `${key(1)} me@laptop`, "a ssh-rsa AAAA", "-----BEGIN OPENSSH PRIVATE KEY-----"])(
  "%j is refused",
  (text) => {
    expect(() => withHostKeys("", text, false)).toThrow(/host key/);
  },
);
