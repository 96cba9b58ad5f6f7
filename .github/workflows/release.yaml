# docs/image.md lists the variables and secrets that this needs.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: release-${{ github.ref }}

defaults:
  run:
    shell: bash

env:
  NODE_VERSION: 24.19.0
  REGISTRY: ${{ vars.REGISTRY }}
  REGISTRY_PATH: ${{ vars.REGISTRY_PATH }}

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - name: Check the repository's variables
        run: |
          : "${REGISTRY:?Set the variable REGISTRY}" "${REGISTRY_PATH:?Set the variable REGISTRY_PATH}"
          if [[ $REGISTRY_PATH == *[[:upper:]]* ]]; then echo "REGISTRY_PATH must be in lower case." >&2; exit 1; fi
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          # Some tests build the last release from the history.
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@6044e13b5dc448c55e2357c09f80417699197238 # v6.2.0
        with:
          node-version: ${{ env.NODE_VERSION }}
          package-manager-cache: false
      - run: node scripts/set-up.mjs
      - name: Check the tag against the versions
        run: npx tsx scripts/release/check-tag.ts "$GITHUB_REF_NAME"
      - run: .ci/run
      - name: Pack the chart and the npm package
        run: |
          yq --inplace '.image.repository = strenv(REGISTRY) + "/" + strenv(REGISTRY_PATH) + "/flotilla"' charts/flotilla/values.yaml
          mkdir release
          # Both tools name their file flotilla-VERSION.tgz.
          helm package charts/flotilla --destination "$RUNNER_TEMP"
          mv "$RUNNER_TEMP/flotilla-${GITHUB_REF_NAME#v}.tgz" "release/flotilla-chart-${GITHUB_REF_NAME#v}.tgz"
          npm pack --pack-destination release
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: release
          path: release
          if-no-files-found: error

  image:
    needs: package
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04, test: "true" }
          # The tests need Argo CD, which conda-forge does not build for arm64.
          - { arch: arm64, runner: ubuntu-24.04-arm, test: "false" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      IMAGE: flotilla:${{ matrix.arch }}
      TEST: ${{ matrix.test }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-node@6044e13b5dc448c55e2357c09f80417699197238 # v6.2.0
        with:
          node-version: ${{ env.NODE_VERSION }}
          package-manager-cache: false
      - name: Build and test the image
        run: npm run image -- --tag "$IMAGE" --test="$TEST" --source "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --output "$RUNNER_TEMP/image"
      - name: Start each program of the image
        run: |
          docker run --rm --entrypoint sh "$IMAGE" -exc '
            for service in coordinator shard repo-server; do flotilla "$service" --help > /dev/null; done
            flotilla --version; helm version; helm4 version; kustomize version; jsonnet --version; git --version'
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: ${{ matrix.arch }}
          path: ${{ runner.temp }}/image
          if-no-files-found: error

  # Only this job has credentials, and it runs none of the project's code.
  publish:
    needs: [package, image]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      - name: Sign in to the registry
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          : "${USERNAME:?Set the secret REGISTRY_USERNAME}" "${PASSWORD:?Set the secret REGISTRY_PASSWORD}"
          docker login "$REGISTRY" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "$REGISTRY" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
      - name: Push the images and the chart
        run: |
          version=${GITHUB_REF_NAME#v}
          image=$REGISTRY/$REGISTRY_PATH/flotilla:$version
          for arch in amd64 arm64; do
            docker load --input "$arch/image.tar"
            docker tag "flotilla:$arch" "$image-$arch"
            docker push "$image-$arch"
            mv "$arch/sbom.spdx.json" "release/flotilla-$version-$arch.spdx.json"
          done
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          helm push "release/flotilla-chart-$version.tgz" "oci://$REGISTRY/$REGISTRY_PATH/charts"
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$PRERELEASE" release/*
