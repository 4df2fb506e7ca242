//! Making, reading and serving TLS certificates.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use arc_swap::ArcSwapOption;
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose,
};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use tokio_rustls::TlsAcceptor;

pub const CA_FILE: &str = "ca.crt";
pub const CERTIFICATE_FILE: &str = "tls.crt";
pub const KEY_FILE: &str = "tls.key";
/// Certificates are valid from this long before they are made, for clocks that lag.
pub const CLOCK_GRACE_SECONDS: i64 = 3600;

#[derive(Debug, thiserror::Error)]
pub enum CertificateError {
    #[error("cannot make a certificate: {0}")]
    Make(#[from] rcgen::Error),
    #[error("cannot read {0}: {1}")]
    Read(String, std::io::Error),
    #[error("{0} holds no PEM {1}")]
    Missing(&'static str, &'static str),
    #[error("{CERTIFICATE_FILE} and {KEY_FILE} cannot be used together: {0}")]
    Unusable(#[from] rustls::Error),
}

/// A serving certificate, its key, and the CAs that clients should trust, all as PEM.
#[derive(Clone, PartialEq)]
pub struct Bundle {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

/// A certificate authority, as PEM.
#[derive(Clone, PartialEq)]
pub struct Authority {
    pub certificate: String,
    pub key: String,
}

fn params(
    names: Vec<String>,
    common_name: &str,
    days: u32,
) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(names)?;
    params
        .distinguished_name
        .push(DnType::CommonName, common_name);
    params.not_before =
        (SystemTime::now() - Duration::from_secs(CLOCK_GRACE_SECONDS.unsigned_abs())).into();
    params.not_after = (SystemTime::now() + Duration::from_hours(24 * u64::from(days))).into();
    Ok(params)
}

impl Authority {
    pub fn new(days: u32) -> Result<Self, CertificateError> {
        let mut params = params(
            Vec::new(),
            &format!("seaworthy CA {}", Timestamp::now().as_nanosecond()),
            days,
        )?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![
            KeyUsagePurpose::KeyCertSign,
            KeyUsagePurpose::DigitalSignature,
        ];
        let key = KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?;
        Ok(Self {
            certificate: params.self_signed(&key)?.pem(),
            key: key.serialize_pem(),
        })
    }

    pub fn issue(&self, names: &[String], days: u32) -> Result<Bundle, CertificateError> {
        let mut params = params(names.to_vec(), "seaworthy", days)?;
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        params.use_authority_key_identifier_extension = true;
        let (key, issuer) = (
            KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)?,
            Issuer::from_ca_cert_pem(&self.certificate, KeyPair::from_pem(&self.key)?)?,
        );
        Ok(Bundle {
            ca: self.certificate.clone(),
            certificate: params.signed_by(&key, &issuer)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

impl Bundle {
    /// With a CA of its own, whose key is then forgotten.
    pub fn generate(names: &[String], days: u32) -> Result<Self, CertificateError> {
        Authority::new(days)?.issue(names, days)
    }

    /// Without a `ca.crt`, clients are to trust the certificate itself.
    pub fn read(directory: &Path) -> Result<Self, CertificateError> {
        let read = |name: &str| {
            let path = directory.join(name);
            let bytes = std::fs::read(&path)
                .map_err(|error| CertificateError::Read(path.display().to_string(), error))?;
            Ok::<_, CertificateError>(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
        };
        let certificate = read(CERTIFICATE_FILE)?;
        Ok(Self {
            ca: read(CA_FILE).unwrap_or_else(|_| certificate.clone()),
            key: read(KEY_FILE)?,
            certificate,
        })
    }
}

/// When the first certificate in a PEM text is valid, in seconds since 1970.
pub fn validity(pem: &str) -> Option<std::ops::Range<i64>> {
    let der = CertificateDer::from_pem_slice(pem.as_bytes()).ok()?;
    let (_, parsed) = x509_parser::parse_x509_certificate(&der).ok()?;
    Some(parsed.validity().not_before.timestamp()..parsed.validity().not_after.timestamp())
}

/// The certificates of a PEM text, each as PEM.
pub fn blocks(pem: &str) -> impl Iterator<Item = &str> {
    pem.split_inclusive("-----END CERTIFICATE-----\n")
        .filter(|block| block.contains("-----BEGIN CERTIFICATE-----"))
}

#[derive(Debug, thiserror::Error)]
pub enum VerifyError {
    #[error("there is no certificate")]
    NoCertificate,
    #[error(transparent)]
    Name(#[from] rustls::pki_types::InvalidDnsNameError),
    #[error(transparent)]
    Untrusted(#[from] rustls::Error),
}

/// Whether a client that trusts `authorities` would take the chain for `name`.
pub fn verify(chain: &str, authorities: &str, name: &str) -> Result<(), VerifyError> {
    let read = |pem: &str| {
        CertificateDer::pem_slice_iter(pem.as_bytes())
            .flatten()
            .collect::<Vec<_>>()
    };
    let (chain, authorities) = (read(chain), read(authorities));
    let (leaf, intermediates) = chain.split_first().ok_or(VerifyError::NoCertificate)?;
    let name = ServerName::try_from(name)?;
    let parsed = rustls::server::ParsedCertificate::try_from(leaf)?;
    rustls::client::verify_server_name(&parsed, &name)?;
    // The API server also takes a certificate that is its own CA.
    if authorities.contains(leaf) {
        return Ok(());
    }
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(authorities);
    let algorithms = crate::tls::provider().signature_verification_algorithms.all;
    rustls::client::verify_server_cert_signed_by_trust_anchor(
        &parsed,
        &roots,
        intermediates,
        UnixTime::now(),
        algorithms,
    )
    .map_err(VerifyError::from)
}

/// The certificate that new connections get. It can be replaced while serving.
#[derive(Default)]
pub struct Serving(ArcSwapOption<(Arc<CertifiedKey>, Bundle)>);

impl std::fmt::Debug for Serving {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Serving")
    }
}

impl Serving {
    pub fn bundle(&self) -> Option<Bundle> {
        Some(self.0.load().as_ref()?.1.clone())
    }

    /// Made from what is sent in a handshake, since a certificate's file may hold its key too.
    pub fn public_chain(&self) -> String {
        let encode = |der: &CertificateDer| {
            format!(
                "-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n",
                BASE64_STANDARD.encode(der)
            )
        };
        self.0
            .load()
            .iter()
            .flat_map(|served| &served.0.cert)
            .map(encode)
            .collect()
    }

    pub fn set(&self, bundle: &Bundle) -> Result<(), CertificateError> {
        let chain: Vec<_> = CertificateDer::pem_slice_iter(bundle.certificate.as_bytes())
            .flatten()
            .collect();
        if chain.is_empty() {
            return Err(CertificateError::Missing(CERTIFICATE_FILE, "certificate"));
        }
        let key = PrivateKeyDer::from_pem_slice(bundle.key.as_bytes())
            .map_err(|_| CertificateError::Missing(KEY_FILE, "private key"))?;
        let certified = Arc::new(CertifiedKey::from_der(chain, key, &crate::tls::provider())?);
        self.0.store(Some(Arc::new((certified, bundle.clone()))));
        Ok(())
    }

    pub fn acceptor(self: &Arc<Self>) -> TlsAcceptor {
        let mut config = crate::tls::server()
            .with_no_client_auth()
            .with_cert_resolver(self.clone());
        config.alpn_protocols = vec![b"http/1.1".to_vec()];
        Arc::new(config).into()
    }
}

impl ResolvesServerCert for Serving {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.0.load().as_ref()?.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_of_another_certificate_is_refused() {
        let [one, other] =
            [(); 2].map(|()| Bundle::generate(&["localhost".to_owned()], 1).unwrap());
        assert!(Serving::default().set(&one).is_ok());
        assert!(matches!(
            Serving::default().set(&Bundle {
                key: other.key,
                ..one
            }),
            Err(CertificateError::Unusable(_))
        ));
    }
}
