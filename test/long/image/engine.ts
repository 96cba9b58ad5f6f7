import { output } from "@flotilla/sandbox";
import { CONFINED } from "../../../scripts/image/stand-ins.ts";

/** `npm run image` sets these. */
export const {
  FLOTILLA_TEST_ENGINE: ENGINE = "docker",
  FLOTILLA_TEST_IMAGE: IMAGE = "",
  FLOTILLA_TEST_SBOM: SBOM = "",
} = process.env;

/** The start of every `run` command. */
export const RUN = ["run", "--rm", "--pull=never", ...CONFINED];

export function hasImage(): boolean {
  if (!IMAGE) console.warn("Skipping the tests of the container image: run them with `npm run image`.");
  return IMAGE !== "";
}

/** What a shell script prints in a new container of the image. */
export function inImage(script: string, ...options: string[]): Promise<string> {
  return output(ENGINE, [...RUN, ...options, "--entrypoint=sh", IMAGE, "-ec", script]);
}
