# From the root of the checkout: docker build -f scripts/deploy/Dockerfile -t finfence .
FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -tags nomsgpack -ldflags "-s -w" -o /image/usr/local/bin/ ./server/cmd/finfence \
	&& install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt \
	&& install -D -m 644 LICENSE /image/LICENSE \
	&& mkdir -m 1777 /image/tmp \
	&& install -d -m 700 -o 65532 -g 65532 /image/data

FROM scratch
COPY --from=build /image/ /
USER 65532:65532
ENV PATH=/usr/local/bin FF_DATA_DIR=/data FF_LISTEN=0.0.0.0:8403
VOLUME /data
EXPOSE 8403
ENTRYPOINT ["finfence"]
CMD ["serve"]
