import {
  isLabelKey,
  isLabelValue,
  parseDurationMs,
  parseLabelSelector,
  selectorTerms,
} from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import { type Command, InvalidArgumentError, Option } from "commander";

export interface HubOptions {
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly namespace: string;
}

export function addHubOptions(command: Command): Command {
  return command
    .optionsGroup("Hub:")
    .option("--kubeconfig <file>", "the hub's kubeconfig (default: KUBECONFIG, or ~/.kube/config)")
    .option("--context <name>", "the kubeconfig's context to use")
    .option("-n, --namespace <name>", "the namespace on the hub", nonEmpty, "argocd");
}

export interface CoordinatorOptions {
  readonly server?: string;
  readonly authToken?: string;
}

export function addCoordinatorOptions(command: Command): Command {
  return command
    .optionsGroup("Coordinator:")
    .option("--server <url>", "the coordinator's address")
    .option("--auth-token <token>", "a bearer token that the hub accepts; prefer FLOTILLA_AUTH_TOKEN");
}

export type Format = "json" | "yaml" | "wide" | "name";

export interface OutputOptions {
  readonly output?: Format;
}

export function outputOption(...more: Format[]): Option {
  return new Option("-o, --output <format>", "how to print the result").choices(["json", "yaml", ...more]);
}

export interface TimeoutOptions {
  /** Milliseconds; 0 is no limit. */
  readonly timeout: number;
}

export function timeoutOption(seconds: number): Option {
  return new Option("--timeout <seconds>", "give up after this long, such as 90 or 5m; 0 never does")
    .argParser(durationMs)
    .default(seconds * 1000, String(seconds));
}

export function durationMs(text: string): number {
  return parseDurationMs(text) ?? invalid("Expected seconds, or a duration such as 5m.");
}

export function integer(text: string): number {
  return /^-?\d{1,15}$/.test(text) ? Number(text) : invalid("Expected a whole number.");
}

export function amount(text: string): number {
  return text.startsWith("-") ? invalid("Expected 0 or more.") : integer(text);
}

/** An unset shell variable must not turn into "everything", or into the default. */
export function nonEmpty(text: string): string {
  return text.trim() === "" ? invalid("It is empty.") : text;
}

/** For a flag that may be given several times. */
export function repeatable<Value>(
  parse: (text: string) => Value,
): (text: string, before?: Value[]) => Value[] {
  return (text, before = []) => [...before, parse(text)];
}

export function keyValue(text: string): [string, string] {
  const at = text.indexOf("=");
  return at > 0 ? [text.slice(0, at), text.slice(at + 1)] : invalid("Expected KEY=VALUE.");
}

export function labelKey(text: string): string {
  return isLabelKey(text) ? text : invalid("A key is a name such as env or example.com/env.");
}

export function annotation(text: string): [string, string] {
  const [key, value] = keyValue(text);
  // Unlike a label's, the prefix of an annotation's key may hold capitals.
  labelKey(key.toLowerCase());
  return [key, value];
}

export function label(text: string): [string, string] {
  const [key, value] = keyValue(text);
  if (!isLabelValue(value))
    invalid("A label's value is up to 63 letters and digits, with - _ or . between them.");
  return [labelKey(key), value];
}

/** A selector that `parseLabelSelector` reads. */
export function clusterSelector(text: string): string {
  try {
    parseLabelSelector(text);
  } catch (error) {
    invalid(`Expected a selector such as env=prod,tier!=db, but ${describeError(error)}.`);
  }
  return nonEmpty(text);
}

/** A selector that goes to the hub, which also compares numbers and takes an empty list. */
export function labelSelector(text: string): string {
  const terms = selectorTerms(text).map((term) =>
    term.replace(/\s*[<>]\s*\d+$|\s+(not)?in\s*\([\s,]*\)$/, "="),
  );
  clusterSelector(terms.join());
  return text;
}

export function invalid(reason: string): never {
  throw new InvalidArgumentError(reason);
}
