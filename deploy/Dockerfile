# From the repository's root: docker build -f deploy/Dockerfile -t millrace .
FROM golang:1.26-bookworm AS build
# The image's Go may be older than the release that go.mod names.
ENV GOTOOLCHAIN=auto
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# Go finds no commit here to name the build by, and workers of different builds must not share jobs.
RUN digest=$(find . -type f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c1-12) \
    && go build -trimpath -ldflags "-X github.com/millrace/millrace/internal/cli.stamped=devel-$digest" -o /millrace ./cmd/millrace

# DuckDB needs glibc and libstdc++. Sources with `browser` also need the package chromium.
FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libstdc++6 tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home millrace \
    && install -d -o millrace -g millrace /project /project/.millrace
COPY --from=build /millrace /usr/local/bin/millrace
USER 10001
WORKDIR /project
EXPOSE 8470
ENTRYPOINT ["tini", "--", "millrace"]
CMD ["serve", "--listen", "0.0.0.0:8470"]
