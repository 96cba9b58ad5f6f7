import { describeError, flag, flagHelp, parseFlags } from "@flotilla/runtime";
import { SAFEGUARDS, simulate } from "./run.ts";

const SUMMARY =
  "Drives the real ownership code through seeded faults, and checks that no cluster has two writers.";
const SHOWN_FAILURES = 10;

const simulationFlags = {
  runs: flag.integer("How many seeds to try.", 10_000, { min: 1 }),
  from: flag.integer("The first seed.", 1),
  seed: flag.optional(flag.integer("Replays this one seed, and prints all that happens.", 0)),
  without: flag.optional(
    flag.choice("Removes a safeguard, which should make runs fail.", SAFEGUARDS, "lease-check"),
  ),
};

async function main(argv: readonly string[]): Promise<number> {
  if (argv.includes("--help")) {
    process.stdout.write(flagHelp("npm run simulate --", SUMMARY, simulationFlags));
    return 0;
  }
  const { seed: replay, without, ...flags } = parseFlags(simulationFlags, argv, {});
  const [from, runs] = replay === undefined ? [flags.from, flags.runs] : [replay, 1];
  const totals = { failed: 0, moves: 0, slowestMs: 0 };
  for (let seed = from; seed < from + runs; seed++) {
    const result = await simulate({ seed, without, trace: replay === undefined ? undefined : console.log });
    totals.moves += result.moves;
    totals.slowestMs = Math.max(totals.slowestMs, result.settledMs);
    if (result.failures.length > 0 && totals.failed++ < SHOWN_FAILURES)
      console.log(`seed ${seed}: ${result.failures[0]}`);
  }
  const slowest = `${Math.round(totals.slowestMs / 1000)} simulated seconds`;
  console.log(
    `${totals.failed} of ${runs} runs failed. ${totals.moves} moves; the slowest run settled in ${slowest}.`,
  );
  if (totals.failed > 0 && replay === undefined) console.log("Replay one with: npm run simulate -- --seed N");
  return Number(totals.failed > 0);
}

process.exitCode = await main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(describeError(error));
  return 2;
});
