# From the top of the repository: docker build -f deploy/Dockerfile -t NAME .
FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --bin seaworthy && deploy/rootfs target/release/seaworthy /rootfs

FROM scratch
COPY --from=build /rootfs/ /
USER 65532:65532
EXPOSE 10250
ENTRYPOINT ["/seaworthy"]
CMD ["serve", "--listen=:10250"]
