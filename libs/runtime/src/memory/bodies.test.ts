import { expect, test } from "vitest";
import { FakeClock } from "../time/clock.ts";
import { Bodies } from "./bodies.ts";
import { PlainBody } from "./body.ts";

const object = (name, length = 100_000) => ({ name, text: `${name} ü€😀 `.padEnd(length, "abcdefg") });

function setUp(limitBytes = Number.POSITIVE_INFINITY) {
  const clock = new FakeClock();
  return { clock, bodies: new Bodies({ clock, limitBytes: () => limitBytes }) };
}

test.each([10, 8_000, 9_000, 1_000_000])("a text of %i characters comes back whole", (length) => {
  const value = { ...object("a", length), loneSurrogate: "\ud800" };
  const body = setUp().bodies.keep(value);
  expect(body.text()).toBe(JSON.stringify(value));
  expect(body.parse()).toEqual(value);
  expect(body.isPacked).toBe(length > 8_192);
});

test("a short text is the same after thousands of others have been kept", () => {
  const { bodies } = setUp();
  const values = Array.from({ length: 9_000 }, (_, index) => ({
    ...object(`${index}`, index % 1_500),
    loneSurrogate: "\ud800",
  }));
  const kept = values.map((value) => bodies.keep(value));
  for (const index of [0, 600, 1_499, 3_700, 8_999]) {
    const plain = new PlainBody(JSON.stringify(values[index]));
    const facts = (body) => [body.text(), body.digest, body.length, body.keptBytes, body.parse()];
    expect(facts(kept[index])).toEqual(facts(plain));
  }
});

test("equal large texts are held once, and compressed", () => {
  const { bodies } = setUp();
  const [one, other] = [bodies.keep(object("a")), bodies.keep(object("a"))];
  expect(other).toBe(one);
  expect(bodies.keptBytes).toBe(one.keptBytes);
  expect(one.keptBytes).toBeLessThan(one.length / 10);
  expect(bodies.keep(object("b")).digest).not.toBe(one.digest);
});

test("the least recently used large text is dropped first, and keeping it again restores it", async () => {
  const size = setUp().bodies.keep(object("a")).keptBytes;
  const { bodies, clock } = setUp(size * 3.9);
  const [small, a, b] = [object("s", 9_000), object("a"), object("b")].map((one) => bodies.keep(one));
  bodies.hold([a])();
  expect(bodies.hasRoom).toBe(true);
  const c = bodies.keep(object("c"));
  expect([small, a, b, c].map((body) => body.isAtHand)).toEqual([true, true, false, true]);
  expect(() => b.parse()).toThrow(expect.objectContaining({ code: "dropped" }));
  expect([bodies.hasRoom, bodies.drops]).toEqual([false, 1]);

  expect(bodies.keep(object("b"))).toBe(b);
  expect(JSON.parse(b.text())).toEqual(object("b"));
  await clock.advance(60_000);
  expect(bodies.hasRoom).toBe(true);
});

test("a text is kept for as long as anybody holds it", () => {
  const { bodies } = setUp();
  const body = bodies.keep(object("a"));
  const [first, second] = [bodies.hold([body]), bodies.hold([body])];
  first();
  first();
  bodies.shrinkTo(0);
  expect(body.isAtHand).toBe(true);
  second();
  bodies.shrinkTo(0);
  expect([body.isAtHand, bodies.keptBytes]).toEqual([false, 0]);
});
