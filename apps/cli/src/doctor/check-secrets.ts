import {
  ClusterSet,
  parseClusterSecret,
  parseRepositorySecret,
  type RawSecret,
  secretType,
} from "@flotilla/hub";
import type { Cluster, RepoCredentials } from "@flotilla/proto";
import { describeError } from "@flotilla/runtime";
import type { Finding } from "./finding.ts";
import type { Installation } from "./installation.ts";

export function checkClusters({ secrets, settings }: Installation): Finding[] {
  const parsed = secrets.filter((secret) => secretType(secret) === "cluster").map(parseClusterSecret);
  const { clusters, problems, duplicates } = new ClusterSet(parsed, settings.inClusterEnabled);
  const programOf = ({ config }: Cluster): string | undefined =>
    config.awsAuthConfig ? "aws" : config.execProviderConfig?.command;
  return [
    {
      level: "blocker",
      code: "cluster-secret",
      message: "These cluster Secrets cannot be used",
      advice: "Correct or remove them.",
      subjects: [...problems, ...duplicates].map(({ message }) => message),
    },
    {
      level: "warning",
      code: "cluster-program",
      message: "These clusters sign in through a program that the shards' image must have",
      advice: "Add it to the image. Flotilla's has neither argocd-k8s-auth nor the AWS CLI.",
      subjects: [...clusters.values()]
        .filter(programOf)
        .map((cluster) => `${cluster.name} (${programOf(cluster)})`),
    },
    {
      level: "note",
      code: "pinned-shard",
      message: "A cluster Secret's shard is only a preference, which yields to failover",
      advice: "Nothing needs to change.",
      subjects: [...clusters.values()].filter(({ shard }) => shard !== undefined).map(({ name }) => name),
    },
  ];
}

export function checkRepositories({ secrets }: Installation): Finding[] {
  const repositories = secrets
    .filter((secret) => /^(repository|repo-creds)$/.test(secretType(secret) ?? ""))
    .map(read);
  const those = (matches: (credentials: RepoCredentials) => unknown): string[] =>
    repositories
      .filter(({ credentials }) => credentials && matches(credentials))
      .map(({ name }) => `Secret ${name}`);
  return [
    {
      level: "blocker",
      code: "repository-secret",
      message: "These repository Secrets cannot be used",
      advice: "Correct or remove them.",
      subjects: repositories.flatMap(({ name, problem }) => (problem ? `Secret ${name}: ${problem}` : [])),
    },
    {
      level: "blocker",
      code: "cloud-identity",
      message: "Google service account keys and Azure workload identity are not supported for repositories",
      advice: "Give the repository a token or an SSH key.",
      subjects: those((one) => one.gcpServiceAccountKey || one.useAzureWorkloadIdentity),
    },
    {
      level: "blocker",
      code: "proxy",
      message: "A proxy for SSH, and a SOCKS proxy for Helm or OCI, are not supported",
      advice: "Use HTTPS through an HTTP proxy.",
      subjects: those(
        ({ proxy, sshPrivateKey, type = "git" }) =>
          proxy && (sshPrivateKey || (type !== "git" && /^socks/i.test(proxy))),
      ),
    },
    {
      level: "warning",
      code: "git-lfs",
      message: "Git LFS is not supported: an app that needs a file stored there fails to render",
      advice: "Keep manifests, charts and values in Git itself.",
      subjects: those((one) => one.enableLfs),
    },
  ];
}

function read(secret: RawSecret): { name?: string; credentials?: RepoCredentials; problem?: string } {
  const { name } = secret.metadata;
  try {
    return { name, credentials: parseRepositorySecret(secret) };
  } catch (error) {
    return { name, problem: describeError(error) };
  }
}
