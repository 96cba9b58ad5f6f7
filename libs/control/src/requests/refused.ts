import { FlotillaError } from "@flotilla/runtime";

/** The request makes no sense for the Application as it is now. `busy` passes when its operation ends. */
export class RefusedError extends FlotillaError<"refused" | "busy"> {}

export function refuse(message: string): never {
  throw new RefusedError("refused", message);
}
