import { type LabelSelector, parseLabelSelector } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { ApiFailure } from "../errors.ts";

/** Reads a query's label selector. One that is malformed is the caller's fault. */
export function parseSelector(text: string): LabelSelector {
  try {
    return parseLabelSelector(text);
  } catch (error) {
    throw new ApiFailure("invalid", `selector: ${describeError(error)}`);
  }
}
