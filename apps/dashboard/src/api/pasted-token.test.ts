import { expect, test } from "vitest";
import { readPastedToken } from "./pasted-token.ts";

test.each([
  "a.b-c",
  "  a.b-c\n",
  "Bearer a.b-c",
  "bearer\ta.b-c",
  "Authorization: Bearer a.b-c",
  '"Authorization: Bearer a.b-c"',
  "token: 'a.b-c'",
])("%j holds a token", (text) => expect(readPastedToken(text)).toEqual({ token: "a.b-c" }));

test("a token may start with the word", () =>
  expect(readPastedToken("bearer.1")).toEqual({ token: "bearer.1" }));

test.each([
  ["", /no token/],
  ["Bearer ", /no token/],
  ["two words", /a space/],
  ["a.b…", /outside ASCII/],
  ["x".repeat(20_000), /20,000 characters/],
])("%#: what cannot be a token is refused with the cause", (text, cause) =>
  expect(readPastedToken(text).problem).toMatch(cause),
);
