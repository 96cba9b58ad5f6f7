import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { LOOPBACK, output, scratchFolder } from "@flotilla/sandbox";

export interface Certificate {
  readonly cert: string;
  readonly key: string;
}

/** Self-signed for the loopback address, so it is its own authority. It serves a client too. */
export async function createCertificate(): Promise<Certificate> {
  const folder = scratchFolder("certificate");
  const [cert, key] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  await output("openssl", [
    ...["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"],
    ...["-subj", "/CN=sources", "-addext", `subjectAltName=IP:${LOOPBACK}`, "-out", cert, "-keyout", key],
  ]);
  return { cert: await readFile(cert, "utf8"), key: await readFile(key, "utf8") };
}
