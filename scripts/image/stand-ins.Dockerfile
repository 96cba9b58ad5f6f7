# Stand-ins for the Dockerfile's three base images. stand-ins.ts prepares the files that this copies.
FROM scratch AS stand-in-debian
ADD debian.tar /
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

# The machine's authorities let the build reach package mirrors. They do not reach Flotilla's image.
FROM stand-in-debian AS trusting
COPY authorities.pem /etc/ssl/certs/ca-certificates.crt
COPY micromamba /usr/bin/
ENV MAMBA_ROOT_PREFIX=/opt/conda \
  MAMBA_SSL_VERIFY=/etc/ssl/certs/ca-certificates.crt \
  NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt

FROM trusting AS stand-in-micromamba
RUN useradd --create-home mambauser && install -d -o mambauser /opt/conda
USER mambauser

# Node's libraries stay in a folder of their own, so that Debian's programs do not load them.
FROM trusting AS stand-in-node
ARG NODE_VERSION
RUN micromamba create --yes --quiet --prefix /usr/local/conda --override-channels --channel conda-forge "nodejs=$NODE_VERSION" \
  && cd /usr/local \
  && mv conda/lib/node_modules lib/ \
  && find conda/bin -mindepth 1 ! -name node -delete \
  && rm -rf /opt/conda conda/include conda/share conda/lib/*.a conda/lib/lib*san.so* \
  && ln -s ../conda/bin/node bin/node \
  && ln -s ../lib/node_modules/npm/bin/npm-cli.js bin/npm \
  && ln -s ../lib/node_modules/npm/bin/npx-cli.js bin/npx
