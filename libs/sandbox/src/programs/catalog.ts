export interface VersionCheck {
  readonly args: readonly string[];
  /** Output that a usable version gives. */
  readonly accepts: RegExp;
  readonly wanted: string;
}

/** Programs that are installed together. */
export interface ProgramGroup {
  /** Names its folder in the cache, so a new pin needs a new name. */
  readonly id: string;
  readonly conda?: readonly string[];
  /** Debian and Ubuntu keep one version for each release, so these cannot be pinned. */
  readonly debian?: string;
  /** A container image that holds the program at `path`, for those that conda-forge lacks. */
  readonly image?: { readonly name: string; readonly path: string };
}

export interface Program {
  readonly group: ProgramGroup;
  readonly version: VersionCheck;
  /** The name under which it is installed, where that is not its name here. */
  readonly file?: string;
}

function fromConda(...specs: string[]): ProgramGroup {
  return { id: specs.join("_").replaceAll("=", "-"), conda: specs };
}

function program(group: ProgramGroup, args: string, accepts: RegExp, wanted: string): Program {
  return { group, version: { args: args.split(" "), accepts, wanted } };
}

const KUBERNETES = fromConda("kubernetes-server=1.34.3");
const KUBECTL = fromConda("kubernetes-client=1.34.3");
const ETCD = fromConda("etcd=3.4.16");
const REDIS = fromConda("redis-server=8.8.0");
const GNUPG = program(fromConda("gnupg=2.5.18"), "--version", /\(GnuPG\) 2\.[2-9]\./, "2.2 or later");
const NATS = {
  id: "nats-server",
  debian: "nats-server",
  image: { name: "nats:2.9.10", path: "/nats-server" },
};

const RECENT_KUBERNETES = /v1\.(3[2-9]|[4-9]\d)\./;
const RECENT_ETCD = /version: 3\.(4\.(1[6-9]|[2-9]\d)|[5-9])/i;
const RECENT_REDIS = /(v=|cli )([7-9]|\d\d)\./;

/** Helm, Kustomize and Argo CD are the tests' oracles, so only the versions that Argo CD 3.4 matches will do. */
export const PROGRAMS = {
  "kube-apiserver": program(KUBERNETES, "--version", RECENT_KUBERNETES, "1.32 or later"),
  "kube-controller-manager": program(KUBERNETES, "--version", RECENT_KUBERNETES, "1.32 or later"),
  kubectl: program(KUBECTL, "version --client", RECENT_KUBERNETES, "1.32 or later"),
  etcd: program(ETCD, "--version", RECENT_ETCD, "3.4.16 or later"),
  etcdctl: program(ETCD, "version", RECENT_ETCD, "3.4.16 or later"),
  "nats-server": program(NATS, "--version", /v2\.(9|\d\d)\./, "2.9 or later"),
  "redis-server": program(REDIS, "--version", RECENT_REDIS, "7 or later"),
  "redis-sentinel": program(REDIS, "--version", RECENT_REDIS, "7 or later"),
  "redis-cli": program(REDIS, "--version", RECENT_REDIS, "7 or later"),
  helm: program(
    fromConda("kubernetes-helm=3.19.0"),
    "version --short",
    /^v3\.(19|[2-9]\d)\./,
    "3.19 or a later 3.x",
  ),
  helm4: {
    ...program(
      fromConda("kubernetes-helm=4.2.0"),
      "version --short",
      /^v4\.([2-9]|\d\d)\./,
      "4.2 or a later 4.x",
    ),
    file: "helm",
  },
  kustomize: program(fromConda("kustomize=5.8.1"), "version", /\bv?5\.([89]|\d\d)\./, "5.8 or a later 5.x"),
  jsonnet: program({ id: "jsonnet", debian: "jsonnet" }, "--version", /v0\.(1[89]|[2-9]\d)/, "0.18 or later"),
  gpg: GNUPG,
  gpgv: GNUPG,
  "gpg-agent": GNUPG,
  "gpg-connect-agent": GNUPG,
  "git-lfs": program({ id: "git-lfs", debian: "git-lfs" }, "version", /^git-lfs\/[3-9]\./, "3 or later"),
  // conda-forge's build does not know its own version.
  prometheus: program(fromConda("prometheus=2.34.0"), "--version", /^prometheus, version/, "any version"),
  // conda-forge's Prometheus comes without it.
  promtool: program(
    { id: "promtool", debian: "prometheus" },
    "--version",
    /^promtool, version/,
    "any version",
  ),
  nginx: program({ id: "nginx", debian: "nginx" }, "-v", /nginx\/1\.(2[2-9]|[3-9]\d)\./, "1.22 or later"),
  gitea: program(fromConda("gitea=1.25.5"), "--version", /gitea version/i, "any version"),
  argocd: program(fromConda("argocd-cli=3.4.3"), "version --client --short", /v3\.4\./, "3.4"),
  syft: program(fromConda("syft=1.44.0"), "version", /^Version: +1\./m, "1.x"),
  actionlint: program(
    fromConda("actionlint=1.7.12"),
    "-version",
    /^v?1\.(7\.([7-9]|\d\d)|[89]|\d\d)/,
    "1.7.7 or later",
  ),
  shellcheck: program(fromConda("shellcheck=0.11.0"), "--version", /^version: /m, "any version"),
  micromamba: program(fromConda("micromamba=2.9.0"), "--version", /^2\./, "2.x"),
} as const satisfies Record<string, Program>;

export type ProgramName = keyof typeof PROGRAMS;
