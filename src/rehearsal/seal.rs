//! Cuts a Pod off from every network. It is the first init container of a rehearsal, and the only one with NET_ADMIN.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use futures::TryStreamExt;
use rtnetlink::packet_route::address::{AddressAttribute, AddressHeaderFlags, AddressScope};
use rtnetlink::packet_route::link::{
    AfSpecInet6, AfSpecUnspec, In6AddrGenMode, InfoKind, LinkAttribute, LinkFlags, LinkInfo,
    LinkMessage,
};
use rtnetlink::packet_route::route::{RouteAddress, RouteAttribute};
use rtnetlink::{Handle, LinkUnspec, LinkVeth, RouteMessageBuilder};

use super::observer::{FAR_END, packets_sent};

#[derive(Debug, thiserror::Error)]
pub enum SealError {
    #[error("the kernel refused a change of the Pod's network: {0}")]
    Kernel(#[from] rtnetlink::Error),
    #[error("cannot talk to the kernel: {0}")]
    Socket(#[from] std::io::Error),
    #[error("{0}")]
    Unproved(&'static str),
}

async fn links(kernel: &Handle) -> Result<Vec<LinkMessage>, rtnetlink::Error> {
    kernel.link().get().execute().try_collect().await
}

fn name_of(link: &LinkMessage) -> &str {
    let name = link
        .attributes
        .iter()
        .find_map(|attribute| match attribute {
            LinkAttribute::IfName(name) => Some(name.as_str()),
            _ => None,
        });
    name.unwrap_or_default()
}

fn is_veth(link: &LinkMessage) -> bool {
    let says_so = |attribute: &LinkAttribute| matches!(attribute, LinkAttribute::LinkInfo(info) if info.contains(&LinkInfo::Kind(InfoKind::Veth)));
    link.attributes.iter().any(says_so)
}

pub async fn seal() -> Result<(), SealError> {
    let (connection, kernel, _) = rtnetlink::new_connection()?;
    tokio::spawn(connection);
    // After a failure half way, the Pod's addresses are gone.
    if links(&kernel)
        .await?
        .iter()
        .any(|link| name_of(link) == FAR_END)
    {
        return Err(SealError::Unproved("an earlier attempt has failed"));
    }
    let addresses = pod_addresses(&kernel).await?;
    let gateways = pod_gateways(&kernel).await?;
    let mut near_end = "eth0";
    for link in links(&kernel)
        .await?
        .iter()
        .filter(|link| !link.header.flags.contains(LinkFlags::Loopback))
    {
        let change = || LinkUnspec::new_with_index(link.header.index);
        kernel.link().set(change().down().build()).execute().await?;
        let own: Vec<_> = kernel
            .address()
            .get()
            .set_link_index_filter(link.header.index)
            .execute()
            .try_collect()
            .await?;
        for address in own {
            // Deleting one address may take others with it.
            let _ = kernel.address().del(address).execute().await;
        }
        if name_of(link) == near_end && is_veth(link) {
            kernel
                .link()
                .set(change().name("unplugged0".to_owned()).build())
                .execute()
                .await?;
        } else if name_of(link) == near_end {
            // A real device goes back to the node under its name.
            near_end = "sealed0";
        }
    }
    let index = add_dead_end(&kernel, near_end).await?;
    for (address, prefix_length) in &addresses {
        let mut request = kernel.address().add(index, *address, *prefix_length);
        request
            .message_mut()
            .header
            .flags
            .set(AddressHeaderFlags::Nodad, address.is_ipv6());
        request.execute().await?;
    }
    add_default_routes(&kernel, index, &gateways).await?;
    prove(&kernel, near_end).await
}

/// Those of the default routes. Scripts look there for their node's address.
async fn pod_gateways(kernel: &Handle) -> Result<Vec<RouteAddress>, rtnetlink::Error> {
    let of_any_family = RouteMessageBuilder::<IpAddr>::new().build();
    let routes: Vec<_> = kernel
        .route()
        .get(of_any_family)
        .execute()
        .try_collect()
        .await?;
    let gateways = routes
        .into_iter()
        .filter(|route| route.header.destination_prefix_length == 0)
        .flat_map(|route| route.attributes)
        .filter_map(|attribute| match attribute {
            RouteAttribute::Gateway(address) => Some(address),
            _ => None,
        });
    Ok(gateways.collect())
}

async fn add_default_routes(
    kernel: &Handle,
    link: u32,
    gateways: &[RouteAddress],
) -> Result<(), rtnetlink::Error> {
    let mut ipv4 = RouteMessageBuilder::<Ipv4Addr>::new().output_interface(link);
    let mut ipv6 = RouteMessageBuilder::<Ipv6Addr>::new().output_interface(link);
    // A gateway may be outside the Pod's subnet, as Calico's is.
    for gateway in gateways {
        match gateway {
            RouteAddress::Inet(address) => ipv4 = ipv4.gateway(*address).onlink(),
            RouteAddress::Inet6(address) => ipv6 = ipv6.gateway(*address).onlink(),
            _ => {}
        }
    }
    kernel.route().add(ipv4.build()).execute().await?;
    // This fails where the kernel has no IPv6, and then there is nothing to count.
    let _ = kernel.route().add(ipv6.build()).execute().await;
    Ok(())
}

async fn pod_addresses(kernel: &Handle) -> Result<Vec<(IpAddr, u8)>, rtnetlink::Error> {
    let all: Vec<_> = kernel.address().get().execute().try_collect().await?;
    let mut found = Vec::new();
    for message in all
        .iter()
        .filter(|message| message.header.scope == AddressScope::Universe)
    {
        for attribute in &message.attributes {
            if let AddressAttribute::Address(address) = attribute {
                found.push((*address, message.header.prefix_len));
            }
        }
    }
    Ok(found)
}

/// A veth pair with both ends in the Pod. Without ARP and link addresses it sends nothing by itself.
async fn add_dead_end(kernel: &Handle, near_end: &str) -> Result<u32, SealError> {
    kernel
        .link()
        .add(LinkVeth::new(near_end, FAR_END).build())
        .execute()
        .await?;
    let mut near_index = None;
    for link in links(kernel)
        .await?
        .iter()
        .filter(|link| [near_end, FAR_END].contains(&name_of(link)))
    {
        let change = || LinkUnspec::new_with_index(link.header.index);
        let no_link_address =
            AfSpecUnspec::Inet6(vec![AfSpecInet6::AddrGenMode(In6AddrGenMode::None)]);
        // This fails where the kernel has no IPv6.
        let _ = kernel
            .link()
            .set(
                change()
                    .append_extra_attribute(LinkAttribute::AfSpecUnspec(vec![no_link_address]))
                    .build(),
            )
            .execute()
            .await;
        kernel
            .link()
            .set(change().arp(false).build())
            .execute()
            .await?;
        kernel.link().set(change().up().build()).execute().await?;
        near_index = near_index.or((name_of(link) == near_end).then_some(link.header.index));
    }
    near_index.ok_or(SealError::Unproved("the new link is not there"))
}

/// Goes by what the kernel now says, and not by what it was told.
async fn prove(kernel: &Handle, near_end: &str) -> Result<(), SealError> {
    let all = links(kernel).await?;
    let up: Vec<_> = all
        .iter()
        .filter(|link| {
            link.header.flags.contains(LinkFlags::Up)
                && !link.header.flags.contains(LinkFlags::Loopback)
        })
        .collect();
    let leads_out = |link: &&LinkMessage| {
        link.attributes
            .iter()
            .any(|attribute| matches!(attribute, LinkAttribute::LinkNetNsId(_)))
    };
    if up.len() != 2
        || up.iter().any(|link| {
            leads_out(link) || !is_veth(link) || ![near_end, FAR_END].contains(&name_of(link))
        })
    {
        return Err(SealError::Unproved(
            "a link that leads out of the Pod is still up",
        ));
    }
    match packets_sent()? {
        0 => Ok(()),
        _ => Err(SealError::Unproved(
            "packets are counted before anything has started",
        )),
    }
}
