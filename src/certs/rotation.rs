//! The certificates that the replicas share, and the steps by which they are renewed.
//!
//! A new CA is first only trusted, then signs, and at last is the only one trusted. Each step waits until the
//! one before has reached everyone, so there is no moment at which the API server distrusts a replica.

use std::collections::BTreeMap;

use k8s_openapi::ByteString;

use super::certificate::{
    Authority, Bundle, CA_FILE, CERTIFICATE_FILE, CertificateError, KEY_FILE, Serving, blocks,
    validity, verify,
};

const AUTHORITY_KEY: &str = "ca.key";
const AUTHORITY_DAYS: u32 = 3650;
const SERVING_DAYS: u32 = 365;
/// How long an old CA stays trusted after the new one has begun to sign.
const OVERLAP_SECONDS: i64 = 600;

/// The Secret's content. `bundle.ca` holds every trusted CA, the newest first, and `authority_key` is the newest's.
#[derive(Clone, PartialEq)]
pub struct Shared {
    pub bundle: Bundle,
    authority_key: String,
}

pub struct Circumstances<'a> {
    pub name: &'a str,
    /// In seconds since 1970.
    pub now: i64,
    pub is_rotation_asked: bool,
    /// Every API server has had time to take up the present CAs.
    pub is_trust_settled: bool,
}

fn is_aging(pem: &str, now: i64) -> bool {
    validity(pem).is_none_or(|valid| now > valid.end - (valid.end - valid.start) / 3)
}

impl Shared {
    /// `None` if it has no certificate that can be served.
    pub fn read(data: &BTreeMap<String, ByteString>) -> Option<Self> {
        let text = |key: &str| Some(String::from_utf8_lossy(&data.get(key)?.0).into_owned());
        let bundle = Bundle {
            ca: text(CA_FILE)?,
            certificate: text(CERTIFICATE_FILE)?,
            key: text(KEY_FILE)?,
        };
        Serving::default().set(&bundle).ok()?;
        Some(Self {
            bundle,
            authority_key: text(AUTHORITY_KEY).unwrap_or_default(),
        })
    }

    pub fn data(&self) -> BTreeMap<String, ByteString> {
        let Bundle {
            ca,
            certificate,
            key,
        } = &self.bundle;
        let files = [
            (CA_FILE, ca),
            (CERTIFICATE_FILE, certificate),
            (KEY_FILE, key),
            (AUTHORITY_KEY, &self.authority_key),
        ];
        files
            .into_iter()
            .map(|(name, pem)| (name.to_owned(), ByteString(pem.clone().into_bytes())))
            .collect()
    }

    pub fn first(name: &str) -> Result<Self, CertificateError> {
        let authority = Authority::new(AUTHORITY_DAYS)?;
        Ok(Self {
            bundle: authority.issue(&[name.to_owned()], SERVING_DAYS)?,
            authority_key: authority.key,
        })
    }

    pub fn is_rotating(&self) -> bool {
        blocks(&self.bundle.ca).count() > 1
    }

    /// The next state, which is this one if nothing is due.
    pub fn step(&self, at: &Circumstances) -> Result<Self, CertificateError> {
        let bundle = &self.bundle;
        let newest = Authority {
            certificate: blocks(&bundle.ca).next().unwrap_or_default().to_owned(),
            key: self.authority_key.clone(),
        };
        let renewed = newest
            .issue(&[at.name.to_owned()], SERVING_DAYS)
            .ok()
            .filter(|renewed| verify(&renewed.certificate, &renewed.ca, at.name).is_ok());
        let Some(renewed) =
            renewed.filter(|_| !at.is_rotation_asked && !is_aging(&newest.certificate, at.now))
        else {
            let authority = Authority::new(AUTHORITY_DAYS)?;
            return Ok(Self {
                bundle: Bundle {
                    ca: authority.certificate + &bundle.ca,
                    ..bundle.clone()
                },
                authority_key: authority.key,
            });
        };
        let is_current = verify(&bundle.certificate, &newest.certificate, at.name).is_ok()
            && !is_aging(&bundle.certificate, at.now);
        let is_useless = verify(&bundle.certificate, &bundle.ca, at.name).is_err();
        let issued_at = validity(&bundle.certificate).map_or(0, |valid| {
            valid.start + super::certificate::CLOCK_GRACE_SECONDS
        });
        let bundle = match is_current {
            false if at.is_trust_settled || is_useless => Bundle {
                ca: bundle.ca.clone(),
                ..renewed
            },
            true if at.now - issued_at > OVERLAP_SECONDS => Bundle {
                ca: newest.certificate,
                ..bundle.clone()
            },
            _ => bundle.clone(),
        };
        Ok(Self {
            bundle,
            authority_key: newest.key,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAME: &str = "seaworthy.ns.svc";

    fn after(seconds: i64) -> Circumstances<'static> {
        Circumstances {
            name: NAME,
            now: jiff::Timestamp::now().as_second() + seconds,
            is_rotation_asked: false,
            is_trust_settled: true,
        }
    }

    #[test]
    fn each_step_of_a_rotation_is_trusted_by_the_steps_next_to_it() {
        let first = Shared::first(NAME).unwrap();
        assert!(
            first.step(&after(86400)).unwrap() == first
                && Shared::read(&first.data()) == Some(first.clone())
        );
        let trusting = first
            .step(&Circumstances {
                is_rotation_asked: true,
                ..after(0)
            })
            .unwrap();
        assert!(
            trusting
                .step(&Circumstances {
                    is_trust_settled: false,
                    ..after(0)
                })
                .unwrap()
                == trusting
        );
        let signing = trusting.step(&after(0)).unwrap();
        assert!(signing.step(&after(60)).unwrap() == signing);
        let last = signing.step(&after(OVERLAP_SECONDS + 5)).unwrap();

        let is_trusted = |served: &Shared, by: &Shared| {
            verify(&served.bundle.certificate, &by.bundle.ca, NAME).is_ok()
        };
        for pair in [&first, &trusting, &signing, &last].windows(2) {
            assert!(is_trusted(pair[0], pair[1]) && is_trusted(pair[1], pair[0]));
        }
        assert!(!is_trusted(&first, &last) && !last.is_rotating());
    }

    #[test]
    fn aging_certificates_are_renewed() {
        let first = Shared::first(NAME).unwrap();
        let renewed = first.step(&after(300 * 86400)).unwrap();
        assert!(
            renewed.bundle.ca == first.bundle.ca
                && renewed.bundle.certificate != first.bundle.certificate
        );
        assert!(first.step(&after(3000 * 86400)).unwrap().is_rotating());
    }
}
