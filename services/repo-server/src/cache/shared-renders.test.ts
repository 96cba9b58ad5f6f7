import { childScope } from "@flotilla/runtime";
import { expect, it, vi } from "vitest";
import { SharedRenders } from "./shared-renders.ts";

const SHARING = { key: "inputs", looksRepeatable: async () => true };
const gives = (text) => async () => Buffer.from(text);

function setUp() {
  const store = new Map();
  const renders = new SharedRenders(store, 60_000);
  const obtain = (render, { signal = childScope().signal, sharing = SHARING } = {}) =>
    renders.obtain(sharing, render, signal).then(String);
  return { store, renders, obtain };
}

function held() {
  const { signal, abort } = childScope();
  const render = () =>
    new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
  return { render, fail: abort };
}

it("shares a render only after two have agreed", async () => {
  const { obtain } = setUp();
  const render = vi.fn(gives("same"));
  for (const count of [1, 2, 2]) {
    expect(await obtain(render)).toBe("same");
    expect(render).toHaveBeenCalledTimes(count);
  }
});

it("shares nothing once two renders have differed, though later ones agree", async () => {
  const { obtain } = setUp();
  for (const text of ["a", "b", "b", "b", "c"]) expect(await obtain(gives(text))).toBe(text);
});

it("stops sharing when a hard refresh gives something else", async () => {
  const { obtain, renders } = setUp();
  await Promise.all([obtain(gives("old")), obtain(gives("old"))]);
  await renders.renderAnew(SHARING, gives("new"));
  expect(await obtain(gives("own"))).toBe("own");
});

it("keeps a refusal that arrives while the inputs are being read", async () => {
  const { obtain, renders } = setUp();
  const looksRepeatable = () => renders.renderAnew(SHARING, gives("other")).then(() => true);
  await obtain(gives("same"));
  await obtain(gives("same"), { sharing: { ...SHARING, looksRepeatable } });
  expect(await obtain(gives("own"))).toBe("own");
});

it("renders again what the store has dropped", async () => {
  const { obtain, store } = setUp();
  await Promise.all([obtain(gives("same")), obtain(gives("same"))]);
  store.clear();
  expect(await obtain(gives("same"))).toBe("same");
  expect(store.size).toBe(1);
});

it("lets a waiting app give up, and renders for another when the first two are cancelled", async () => {
  const { obtain } = setUp();
  const [trial, impatient] = [held(), childScope()];
  const trials = Promise.allSettled([obtain(trial.render), obtain(trial.render)]);
  const [gone, waiting] = [obtain(gives("unused"), impatient), obtain(gives("own"))];
  impatient.abort(new Error("gave up"));
  await expect(gone).rejects.toThrow("gave up");
  trial.fail(new Error("cancelled"));
  expect(await waiting).toBe("own");
  expect(await trials).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
});
