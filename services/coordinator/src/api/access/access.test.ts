import { FakeClock } from "@flotilla/runtime";
import { describe, expect, test } from "vitest";
import { listable, REVIEW_TTL_MS, tokenGate } from "./gate.ts";
import { crossSiteProblem, isLoopback } from "./loopback.ts";

test.each([
  ["127.0.0.1", true],
  ["127.8.9.10", true],
  ["::1", true],
  ["::ffff:127.0.0.1", true],
  ["0.0.0.0", false],
  ["::", false],
  ["192.0.2.7", false],
  ["::ffff:192.0.2.7", false],
  ["2001:db8::1", false],
  ["128.0.0.1", false],
  ["127.0.0.1.example.com", false],
  ["", false],
])("%j is loopback: %s", (address, expected) => {
  expect(isLoopback(address)).toBe(expected);
});

test.each([
  ["127.0.0.1:8080", undefined, true],
  ["LOCALHOST:8080", "http://localhost:8080", true],
  ["[::1]:8080", "http://[::1]:8080", true],
  ["localhost:8080", "http://localhost:3000", false],
  ["localhost:8080", "null", false],
  ["localhost:8080", "https://example.com", false],
  ["example.com:8080", "http://example.com:8080", false],
  ["localhost.example.com", undefined, false],
  ["localhost@example.com", undefined, false],
  [undefined, undefined, false],
])("without tokens, Host %j with Origin %j is let in: %s", (host, origin, expected) => {
  expect(crossSiteProblem({ host, origin }) === undefined).toBe(expected);
});

describe("with tokens", () => {
  function hub() {
    const state = { tokens: new Set(["good"]), down: false, asked: 0, clock: new FakeClock() };
    const reviews = {
      async identify(token) {
        state.asked++;
        if (state.down) throw new Error("the hub is away");
        return state.tokens.has(token) ? { username: "dev" } : undefined;
      },
      allows: async (_, { namespace }) => namespace === "team",
    };
    const gate = tokenGate(reviews, state.clock);
    return { state, enter: (authorization) => gate({ authorization }) };
  }

  test.each([undefined, "Bearer", "Bearer bad", "Basic good", "good"])(
    "%j is unauthenticated",
    async (header) => {
      await expect(hub().enter(header)).rejects.toMatchObject({ code: "unauthenticated" });
    },
  );

  test("the hub is asked once for a burst, and again soon enough to see a revocation", async () => {
    const { state, enter } = hub();
    await Promise.all([enter("Bearer good"), enter("bearer good")]);
    expect(state.asked).toBe(1);
    state.tokens.clear();
    await state.clock.advance(REVIEW_TTL_MS);
    await expect(enter("Bearer good")).rejects.toMatchObject({ code: "unauthenticated" });
  });

  test("an outage of the hub lets nobody in, and is not remembered", async () => {
    const { state, enter } = hub();
    state.down = true;
    await expect(enter("Bearer good")).rejects.toThrow("the hub is away");
    state.down = false;
    expect((await enter("Bearer good")).user).toBe("dev");
  });

  test("a list covers the caller's namespaces, and having none is forbidden", async () => {
    const caller = await hub().enter("Bearer good");
    expect(await listable(caller, new Set(["argocd", "team"]))).toEqual(new Set(["team"]));
    await expect(listable(caller, new Set(["argocd"]))).rejects.toMatchObject({ code: "forbidden" });
  });
});
