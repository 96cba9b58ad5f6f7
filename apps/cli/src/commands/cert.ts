import { type Command, Option } from "commander";
import { creating } from "../program/creating.ts";
import { examples } from "../program/help.ts";
import { addHubOptions, nonEmpty, outputOption } from "../program/options.ts";

export function register(program: Command): void {
  const cert = program
    .command("cert")
    .description("Trust the host keys and certificates of repository servers");
  const typeOption = (): Option =>
    new Option("--cert-type <type>", "only those of this kind").choices(["ssh", "https"]);
  cert
    .command("list")
    .description("List the trusted SSH host keys and TLS certificates")
    .addOption(typeOption())
    .addOption(outputOption())
    .action(async (options) => (await import("../cert/certs.ts")).list(options));
  adding(cert.command("add-ssh").description("Trust the host keys of a known_hosts file"))
    // argocd demands it.
    .addOption(new Option("--batch").hideHelp())
    .addHelpText(
      "after",
      examples([
        "Then compare the fingerprints that it prints with the server's own",
        "ssh-keyscan git.example.com | flotilla cert add-ssh",
      ]),
    )
    .action(async (options) => (await import("../cert/certs.ts")).addSsh(options));
  adding(cert.command("add-tls").description("Trust a certificate, or its authority, for one server"))
    .argument("<host>", "the server's name, without a port", nonEmpty)
    .addHelpText(
      "after",
      examples(["A company's own authority", "flotilla cert add-tls git.example.com --from ca.pem"]),
    )
    .action(async (host, options) => (await import("../cert/certs.ts")).addTls(host, options));
  cert
    .command("rm")
    .description("Stop trusting a server's keys and certificates")
    .argument("<host>", "as `cert list` shows it", nonEmpty)
    .addOption(typeOption())
    .option("--dry-run", "only say what would be removed")
    .action(async (host, options) => (await import("../cert/certs.ts")).remove(host, options));
  for (const command of cert.commands) addHubOptions(command);
}

function adding(command: Command): Command {
  return creating(
    command.option("--from <file>", "where to read them; - is standard input", nonEmpty, "-"),
    "the whole ConfigMap",
  );
}
