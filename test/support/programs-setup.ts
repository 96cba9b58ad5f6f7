import { putOnPath } from "@flotilla/sandbox";

/** Gives every test, unit tests included, the right versions of the programs that render manifests and check signatures. */
export default function setUp(): Promise<void> {
  return putOnPath(["helm", "kustomize", "jsonnet", "gpg", "gpgv", "gpg-connect-agent"]);
}
