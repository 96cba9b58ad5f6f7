import { expect, test } from "vitest";
import { flag } from "./kinds.ts";
import { parseFlags } from "./parse.ts";

const table = {
  listen: flag.address("", "127.0.0.1:80"),
  leaseTtlMs: flag.duration("", "8s", { min: 1_000 }),
  permits: flag.integer("", 4, { min: 1, otherEnv: ["OTHER_PERMITS"] }),
  budget: flag.optional(flag.bytes("", "0")),
  drills: flag.boolean(""),
  password: flag.integer("", 0, { secret: true }),
};

test("the command line wins over a flag's own variable, and that over other variables", () => {
  const env = { FLOTILLA_LEASE_TTL: "1m", FLOTILLA_PERMITS: "", OTHER_PERMITS: "9", FLOTILLA_BUDGET: "1Gi" };
  expect(parseFlags(table, ["--listen", "[::1]:9", "--drills", "--budget=2Mi"], env)).toEqual({
    listen: { host: "::1", port: 9 },
    leaseTtlMs: 60_000,
    permits: 9,
    budget: 2 * 2 ** 20,
    drills: true,
    password: 0,
  });
});

test.each([
  [["--lisen", "x"], "unknown flag --lisen; did you mean --listen?"],
  [["--listen", "--drills"], "--listen needs a value (HOST:PORT)"],
  [["--listen", "h:70000"], '--listen: expected HOST:PORT, such as 127.0.0.1:8080, got "h:70000"'],
  [["--lease-ttl", "5ms"], '--lease-ttl: expected at least 1s, got "5ms"'],
  [["--permits", "1.5"], '--permits: expected a whole number of at least 1, got "1.5"'],
  [["--password", "hunter2"], "--password: expected a whole number of at least 0"],
  [["extra"], 'unexpected argument "extra"; see --help'],
])("%j is refused", (argv, message) => {
  expect(() => parseFlags(table, argv, {})).toThrow(expect.objectContaining({ code: "usage", message }));
});
