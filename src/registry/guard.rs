//! Image names are user input, so where they lead us is checked before anything is dialled.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

use crate::analysis::settings::Settings;

#[derive(Debug, thiserror::Error)]
#[error(
    "{0} is a loopback, link-local or metadata address; to allow it, list it under registries in the policy"
)]
pub struct Forbidden(String);

/// Whether an address is this machine, its link, or a cloud's metadata service.
pub fn is_forbidden(address: IpAddr) -> bool {
    const METADATA: [Ipv4Addr; 3] = [
        Ipv4Addr::new(100, 100, 100, 200),
        Ipv4Addr::new(168, 63, 129, 16),
        Ipv4Addr::new(192, 0, 0, 192),
    ];
    const METADATA_V6: [Ipv6Addr; 3] = [
        Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254),
        Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x23),
        Ipv6Addr::new(0xfd20, 0xce, 0, 0, 0, 0, 0, 0x254),
    ];
    match address {
        IpAddr::V4(v4) => {
            v4.is_loopback()
                || v4.is_link_local()
                || v4.octets()[0] == 0
                || v4.is_multicast()
                || v4.is_broadcast()
                || METADATA.contains(&v4)
        }
        IpAddr::V6(v6) => {
            let is_nat64 = v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0];
            let inner = v6
                .to_ipv4()
                .or(is_nat64.then(|| Ipv4Addr::from_bits(v6.to_bits() as u32)));
            v6.is_unicast_link_local()
                || v6.is_multicast()
                || METADATA_V6.contains(&v6)
                || inner.is_some_and(|v4| is_forbidden(v4.into()))
        }
    }
}

/// Whether the policy names the URL's host, without a glob. An entry with a port names only that port.
pub fn is_listed(url: &Url, settings: &Settings) -> bool {
    let (host, port) = (
        url.host_str().unwrap_or_default(),
        url.port_or_known_default().unwrap_or(0),
    );
    let mirrors = settings.registries.iter().flat_map(|entry| &entry.mirrors);
    let entries = settings
        .registries
        .iter()
        .map(|entry| &entry.host)
        .chain(mirrors)
        .chain(settings.images.only.iter().flatten());
    entries
        .filter_map(|entry| entry.rsplit("://").next()?.split('/').next())
        .any(|entry| entry == host || entry == format!("{host}:{port}"))
}

/// An address that is written out never reaches the resolver.
pub fn check_literal(url: &Url) -> Result<(), Forbidden> {
    let address = match url.host() {
        Some(Host::Ipv4(v4)) => IpAddr::from(v4),
        Some(Host::Ipv6(v6)) => IpAddr::from(v6),
        _ => return Ok(()),
    };
    check_all(&address.to_string(), [address])
}

pub fn check_all(name: &str, addresses: impl IntoIterator<Item = IpAddr>) -> Result<(), Forbidden> {
    if addresses.into_iter().any(is_forbidden) {
        Err(Forbidden(name.to_owned()))
    } else {
        Ok(())
    }
}

/// Checks the very addresses that are then dialled, so that a name cannot change its answer in between.
pub struct GuardedResolver {
    /// The operator chose these, wherever they are.
    pub proxies: Vec<String>,
}

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let is_proxy = self.proxies.iter().any(|proxy| proxy == name.as_str());
        Box::pin(async move {
            let found: Vec<SocketAddr> =
                tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            check_all(
                name.as_str(),
                found.iter().filter(|_| !is_proxy).map(SocketAddr::ip),
            )?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Policy;

    #[test]
    fn local_and_metadata_addresses_are_forbidden_in_every_spelling() {
        let is_refused = |host: &str| {
            check_literal(&Url::parse(&format!("https://{host}/v2/")).unwrap()).is_err()
        };
        let forbidden = "127.0.0.1 127.1 2130706433 0x7f.1 0.0.0.0 169.254.169.254 100.100.100.200 168.63.129.16 \
            [::1] [::] [fe80::1] [fd00:ec2::254] [::ffff:127.0.0.1] [::ffff:a9fe:a9fe] [64:ff9b::a9fe:a9fe]";
        assert_eq!(
            forbidden
                .split(' ')
                .filter(|host| !is_refused(host))
                .collect::<Vec<_>>(),
            [""; 0]
        );
        assert!(
            ![
                "10.0.0.1",
                "192.0.2.1",
                "[2001:db8::1]",
                "[fd12::1]",
                "example.com"
            ]
            .into_iter()
            .any(is_refused)
        );
        assert!(
            check_all(
                "mixed.example",
                ["192.0.2.1", "127.0.0.1"].map(|text| text.parse().unwrap())
            )
            .is_err()
        );
    }

    #[test]
    fn only_an_exact_entry_lists_a_host() {
        let policy = Policy::parse(
            "registries: [{host: 'localhost:5000/team'}, {host: '*.example.com', mirrors: ['http://mirror']}]",
            "",
        )
        .unwrap();
        let listed = [
            "https://localhost:5000",
            "https://localhost:10250",
            "https://a.example.com",
            "http://mirror:81",
        ];
        assert_eq!(
            listed.map(|url| is_listed(&Url::parse(url).unwrap(), &policy.settings)),
            [true, false, false, true]
        );
    }
}
