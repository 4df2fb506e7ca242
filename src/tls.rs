//! The cryptography behind every TLS connection.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::{ClientConfig, ConfigBuilder, NamedGroup, ServerConfig, WantsVerifier};

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds anywhere in seconds, and kube uses it too"
)]
pub fn provider() -> Arc<CryptoProvider> {
    let mut provider = rustls::crypto::ring::default_provider();
    // A client sends a key for its first group, which would be the slow P-384.
    provider
        .kx_groups
        .sort_by_key(|group| group.name() != NamedGroup::X25519);
    Arc::new(provider)
}

pub fn client() -> ConfigBuilder<ClientConfig, WantsVerifier> {
    ClientConfig::builder_with_provider(provider())
        .with_safe_default_protocol_versions()
        .expect("ring has TLS 1.2 and 1.3")
}

pub fn server() -> ConfigBuilder<ServerConfig, WantsVerifier> {
    let mut provider = Arc::unwrap_or_clone(provider());
    // A server prefers P-384 in any order. It takes milliseconds, and a second round trip with the API server.
    provider
        .kx_groups
        .retain(|group| group.name() != NamedGroup::secp384r1);
    ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .expect("ring has TLS 1.2 and 1.3")
}

#[cfg(test)]
mod tests {
    use rustls::pki_types::PrivateKeyDer;
    use rustls::{ClientConnection, HandshakeKind, RootCertStore, ServerConnection};

    use super::*;

    #[test]
    fn the_server_takes_the_key_that_a_client_sends_first() {
        let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        let key = PrivateKeyDer::try_from(made.signing_key.serialize_der()).unwrap();
        let serving = server()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key)
            .unwrap();
        let asking = client()
            .with_root_certificates(RootCertStore::empty())
            .with_no_client_auth();
        let mut hello = Vec::new();
        ClientConnection::new(asking.into(), "localhost".try_into().unwrap())
            .unwrap()
            .write_tls(&mut hello)
            .unwrap();

        let mut connection = ServerConnection::new(serving.into()).unwrap();
        connection.read_tls(&mut hello.as_slice()).unwrap();
        connection.process_new_packets().unwrap();
        assert_eq!(connection.handshake_kind(), Some(HandshakeKind::Full));
        assert_eq!(
            connection.negotiated_key_exchange_group().unwrap().name(),
            NamedGroup::X25519
        );
    }
}
