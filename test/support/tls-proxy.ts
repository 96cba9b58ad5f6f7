import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findProgram, freePort, LOOPBACK, Server, scratchFolder } from "@flotilla/sandbox";
import { docExample } from "./doc-examples.ts";
import { createCertificate } from "./sources/certificates.ts";
import type { World } from "./world.ts";

const BUFFER_KINDS = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"];

/** The real nginx in front of a coordinator, with the manual's configuration and a self-signed certificate. */
export async function startTlsProxy(world: World, coordinator: Server): Promise<Server> {
  const [folder, port] = [scratchFolder("nginx"), await freePort()];
  const { cert, key } = await createCertificate();
  const changes = {
    "listen 443": `listen ${LOOPBACK}:${port}`,
    "/etc/nginx/tls": folder,
    "127.0.0.1:8080": coordinator.address,
  };
  let server = docExample("dashboard.md", "nginx");
  for (const [documented, local] of Object.entries(changes)) {
    if (!server.includes(documented)) throw new Error(`The manual's nginx example lacks "${documented}"`);
    server = server.replaceAll(documented, local);
  }
  const buffers = BUFFER_KINDS.map((kind) => `${kind}_temp_path ${folder}/${kind};`).join(" ");
  const config = `daemon off; master_process off; pid ${folder}/pid; error_log stderr; events {}
    http { access_log off; ${buffers} ${server} }`;
  for (const [name, text] of Object.entries({ "tls.crt": cert, "tls.key": key, "nginx.conf": config }))
    await writeFile(join(folder, name), text);
  const [command, args] = [await findProgram("nginx"), ["-e", "stderr", "-p", folder, "-c", "nginx.conf"]];
  return world.adopt(new Server({ name: "nginx", scheme: "https", port, folder, command, args })).start();
}
