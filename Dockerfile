# docs/image.md says how to build and test this.
ARG DEBIAN_IMAGE=debian:12.15-slim
ARG NODE_IMAGE=node:24.19.0-bookworm-slim
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2.3.2

# Helm 3 and Kustomize as Argo CD 3.4 renders with them, and Helm 4 for those who come from Argo CD 3.5.
FROM ${MICROMAMBA_IMAGE} AS tools
RUN set -eu; mkdir -p /tmp/out/bin /tmp/out/share/doc; \
  take() { \
    micromamba create --yes --quiet --prefix "/tmp/$1" --override-channels --channel conda-forge "$3=$4"; \
    cp "/tmp/$1/bin/$2" "/tmp/out/bin/$1"; \
    cp -r "$(find "$MAMBA_ROOT_PREFIX/pkgs" -path "*/$3-$4-*/info/licenses")" "/tmp/out/share/doc/$1"; \
  }; \
  take helm helm kubernetes-helm 3.19.0; \
  take helm4 helm kubernetes-helm 4.2.0; \
  take kustomize kustomize kustomize 5.8.1

# Node without its package managers and headers.
FROM ${NODE_IMAGE} AS runtime
RUN cd /usr/local && rm -rf include lib/node_modules share/doc share/man \
  bin/npm bin/npx bin/corepack bin/yarn bin/yarnpkg bin/docker-entrypoint.sh

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY . .
RUN node scripts/set-up.mjs \
  && npm pack --ignore-scripts --loglevel=warn --pack-destination /tmp \
  && npm install --global --prefix /out --ignore-scripts --no-audit --no-fund /tmp/flotilla-*.tgz \
  && npx tsx scripts/notice/copy-manifests.ts /out/share/doc/flotilla/bundled \
  && cp LICENSE NOTICE /out/share/doc/flotilla/

FROM ${DEBIAN_IMAGE}
# ssh refuses to run for a uid that has no passwd entry. Beside plugin sidecars, the repo-server runs as their
# user, which is usually Argo CD's 999.
RUN apt-get update \
  && apt-get upgrade -y \
  && apt-get install -y --no-install-recommends ca-certificates git gpgv jsonnet openssh-client tini \
  && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb /var/cache/apt/*.bin \
  && groupadd --gid 1000 node \
  && useradd --uid 1000 --gid node --create-home node \
  && useradd --system --uid 999 --gid node --no-create-home argocd
COPY --from=runtime /usr/local /usr/local
COPY --from=tools --chown=0:0 /tmp/out /usr/local
COPY --from=build /out /usr/local
LABEL org.opencontainers.image.title="Flotilla" \
  org.opencontainers.image.description="A sharded GitOps controller fleet for Kubernetes" \
  org.opencontainers.image.licenses="Apache-2.0"
USER 1000:1000
# tini reaps the children of a git or helm process that was killed at its deadline.
ENTRYPOINT ["tini", "--", "flotilla"]
CMD ["--help"]
