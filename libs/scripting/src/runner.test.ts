import { systemClock } from "@flotilla/runtime";
import { afterAll, describe, expect, test } from "vitest";
import { ScriptRunner } from "./runner.ts";

const { signal } = new AbortController();
// Generous, so that only the memory limit can end a hungry script.
const runner = new ScriptRunner(systemClock, { timeLimitMs: 30_000, memoryLimitBytes: 32 * 2 ** 20 });
const hasty = new ScriptRunner(systemClock, { timeLimitMs: 200, memoryLimitBytes: 64 * 2 ** 20 });
afterAll(() => Promise.all([runner.close(), hasty.close()]));

const object = {
  n: 4,
  half: 2.5,
  none: null,
  list: ["a", "b"],
  text: 'é "q" \\ \n\0 ]]',
  big: "x".repeat(2 ** 21),
};
const lua = (source, useOpenLibs = true, on = runner) =>
  on.lua({ source, useOpenLibs }, { ...object, big: undefined }, signal);
const evaluate = async (expression, useOpenLibs) =>
  (await lua(`return { message = tostring(${expression}) }`, useOpenLibs)).message;

describe("Lua", () => {
  test.each([
    ["#obj.list .. obj.list[1]", "2a"],
    ["obj.none", "nil"],
    ["#obj.text", "14"],
    ['obj.n / 2 .. " of " .. 2 ^ 3 .. "/" .. obj.half', "2 of 8/2.5"],
    ["obj.n / 2", "2"],
    ['string.format("%d%% %s %.1f", obj.half, 4 / 2, 1)', "2% 2 1.0"],
    ['("%d"):format(7.9)', "7"],
    ['table.concat({ 4 / 2, "x" }, ",")', "2,x"],
    ["table.getn(obj.list) + select('#', unpack(obj.list)) + math.pow(2, 2)", "8"],
    ['"a..b\\." .. [[ .. ]] --[[ .. ]]', "a..b. .. "],
    ["(function(...) return ... .. '!' end)('hi')", "hi!"],
    ['require("os").date("!%Y", 0)', "1970"],
    ['loadstring("return obj.n")()', "4"],
  ])("%s is %j, as in 5.1", async (expression, expected) => {
    expect(await evaluate(expression)).toBe(expected);
  });

  test.each([
    "io",
    "debug",
    "package",
    "dofile",
    "loadfile",
    "os.getenv",
    "os.execute",
    "os.exit",
    "os.remove",
  ])("has no %s", async (name) => expect(await evaluate(name)).toBe("nil"));

  test("has string and math only with useOpenLibs", async () => {
    expect(await evaluate("string or math or type(os.time())", false)).toBe("number");
    await expect(evaluate('("x"):upper()', false)).rejects.toMatchObject({ code: "script-failed" });
  });

  test("keeps nothing from one call to the next", async () => {
    await lua("leftover = 1; table.insert = nil; getmetatable('').__index = nil");
    expect(await evaluate("leftover or type(table.insert):upper()")).toBe("FUNCTION");
  });

  test("takes an object as large as the API server stores", async () => {
    const result = await runner.lua(
      { source: "return { message = #obj.big }", useOpenLibs: false },
      object,
      signal,
    );
    expect(result.message).toBe(`${2 ** 21}`);
  });

  test.each([
    ["\nreturn obj.status.phase", /health.lua:2: attempt to index/],
    ["\n\nreturn 'x' .. obj.none", /health.lua:3: attempt to concatenate a nil/],
    ["return {", /health.lua:1:/],
    ["local function f() return 1 + f() end return f()", /stack overflow|memory limit/],
  ])("%j fails with its cause", async (source, cause) => {
    await expect(lua(source)).rejects.toThrow(cause);
  });
});

describe("jq", () => {
  const paths = (expression, on = runner) =>
    on.jqPaths(expression, { a: [{ x: "ab" }, { x: "b" }, { x: "ac" }], é: 1 }, signal);

  test.each([
    [
      '.a[] | select(.x | startswith("a")) | .x # comment',
      [
        ["a", 0, "x"],
        ["a", 2, "x"],
      ],
    ],
    ['.a[-1], .["é"], .absent', [["a", 2], ["é"]]],
    [
      ".a[1:]",
      [
        ["a", 1],
        ["a", 2],
      ],
    ],
    [
      ".a[1:][].x",
      [
        ["a", 1, "x"],
        ["a", 2, "x"],
      ],
    ],
    [".absent[]", []],
  ])("%s selects %j", async (expression, expected) => {
    expect(await paths(expression)).toEqual(expected);
  });

  test("reports a syntax error", async () => {
    await expect(paths(".a[")).rejects.toThrow(/syntax error/);
  });

  test("is stopped by each limit", async () => {
    await expect(paths("until(false; .)", hasty)).rejects.toMatchObject({ code: "script-too-slow" });
    await expect(paths('select("x" | until(false; . + .))')).rejects.toMatchObject({
      code: "script-too-big",
    });
    expect(await paths(".a | first")).toEqual([["a", 0]]);
  });
});

describe("limits", () => {
  test.each([
    ["a loop around pcall", "while true do pcall(function() while true do end end) end"],
    ["a backtracking pattern", 'return ("a"):rep(60):match(("a*"):rep(30) .. "b")'],
  ])("%s is stopped", async (_title, source) => {
    await expect(lua(source, true, hasty)).rejects.toMatchObject({ code: "script-too-slow" });
  });

  test("a hungry script fails alone", async () => {
    const [hungry, modest] = [lua('local s = "x" while true do s = s .. s end'), evaluate("obj.n")];
    await expect(hungry).rejects.toThrow("memory limit of 32 MiB");
    expect(await modest).toBe("4");
  });

  test("a script that has passed a limit waits behind the others", async () => {
    const order = [];
    const run = (name, source) =>
      lua(source, true, hasty)
        .catch(() => {})
        .then(() => order.push(name));
    await Promise.all([
      run("first", "while true do end"),
      run("second", "while true do end"),
      run("other", "return nil"),
    ]);
    expect(order).toEqual(["first", "other", "second"]);
  });

  test("a caller that gives up is answered at once", async () => {
    const gone = AbortSignal.abort(new Error("gone"));
    await expect(runner.lua({ source: "while true do end", useOpenLibs: false }, {}, gone)).rejects.toThrow(
      "gone",
    );
  });
});
