// The render cache holds one buffer for each plan. The warnings about skipped files follow the manifests
// there, on a line of their own. Compact JSON has no line break, so the two cannot be confused.
import { CONDITIONS_PER_TYPE } from "@flotilla/proto";
import type { RenderPlan } from "@flotilla/render";

/** A plan whose result also holds its warnings, so that a cached render still has them. */
export function keepingSkipped(plan: RenderPlan): RenderPlan {
  return {
    ...plan,
    async run(signal) {
      const warnings: string[] = [];
      const manifests = await plan.run(signal, (warning) => warnings.push(warning));
      if (warnings.length === 0) return manifests;
      const shown = warnings.length > CONDITIONS_PER_TYPE ? CONDITIONS_PER_TYPE - 1 : warnings.length;
      const rest = shown < warnings.length ? [`${warnings.length - shown} more files were passed over`] : [];
      return Buffer.concat([
        manifests,
        Buffer.from(`\n${JSON.stringify([...warnings.slice(0, shown), ...rest])}`),
      ]);
    },
  };
}

export function splitSkipped(result: Buffer): { readonly manifests: Buffer; readonly skipped?: string[] } {
  const end = result.indexOf("\n");
  if (end < 0) return { manifests: result };
  return { manifests: result.subarray(0, end), skipped: JSON.parse(result.toString("utf8", end + 1)) };
}
