//! The flags of `serve`.

use crate::registry::login::cloud::Cloud;
use std::net::SocketAddr;
use std::path::PathBuf;

use axum::http::Uri;

use crate::cli::shared::PolicyOption;
use crate::k8s::quantity::Quantity;
use crate::policy::action::Mode;

#[derive(clap::Args)]
pub struct Options {
    /// The address to serve on
    #[arg(long, value_name = "ADDR", default_value = "0.0.0.0:8443", value_parser = socket_address)]
    pub listen: SocketAddr,
    #[command(flatten)]
    pub policy: PolicyOption,
    /// Overrides the policy's mode. A namespace's label seaworthy.dev/mode overrides both
    #[arg(long)]
    pub mode: Option<Mode>,
    /// A directory with tls.crt, tls.key and, optionally, ca.crt [default: make a certificate]
    #[arg(long, value_name = "DIR")]
    pub cert_dir: Option<PathBuf>,
    /// Share a CA and certificate with the other replicas in this Secret, and renew them
    #[arg(long, value_name = "NAME", conflicts_with_all = ["cert_dir", "register"])]
    pub cert_secret: Option<String>,
    /// The Service that the certificate in --cert-secret is for
    #[arg(long, value_name = "NAME", default_value = "seaworthy")]
    pub service: String,
    /// Keep the caBundle right in the two webhook configurations of this name
    #[arg(long, value_name = "NAME", conflicts_with = "register")]
    pub configuration: Option<String>,
    /// Keep the rules of the webhook configurations NAME-discovered, for the kinds that those named NAME lack
    #[arg(long, value_name = "NAME", conflicts_with = "register")]
    pub extend: Option<String>,
    /// Keep the record of outcomes in this ConfigMap of our namespace [default with --register: seaworthy-history]
    #[arg(long, value_name = "NAME", conflicts_with = "no_cluster")]
    pub history: Option<String>,
    /// Run no background audit
    #[arg(long, conflicts_with = "audit_lease")]
    pub no_audit: bool,
    /// Run the background audit while holding this Lease [default: run it once a Report CRD is installed]
    #[arg(long, value_name = "NAME", conflicts_with = "no_cluster")]
    pub audit_lease: Option<String>,
    /// A namespace for the background audit and the warming of images to leave out; may be repeated
    #[arg(long, value_name = "NAMESPACE")]
    pub audit_exclude: Vec<String>,
    /// Create both webhook configurations for this https URL, and remove them on exit
    #[arg(long, value_name = "URL", value_parser = https_url)]
    pub register: Option<Uri>,
    /// Our own namespace, which the webhooks leave out
    #[arg(long, env = "POD_NAMESPACE", default_value = "seaworthy-system")]
    pub namespace: String,
    /// Read no evidence from the cluster
    #[arg(long)]
    pub no_cluster: bool,
    /// Do not try to read Secrets, which then count as unknown
    #[arg(long)]
    pub no_secrets: bool,
    /// Read Secrets only in this namespace; may be repeated
    #[arg(long, value_name = "NAMESPACE", conflicts_with = "no_secrets")]
    pub secrets_in: Vec<String>,
    /// A Docker config with logins of our own. It is read again when it changes
    #[arg(long, value_name = "FILE")]
    pub registry_auth: Option<PathBuf>,
    /// Log in to this cloud's registries with the Pod's identity; may be repeated
    #[arg(long, value_name = "CLOUD")]
    pub registry_login: Vec<Cloud>,
    /// Label the metrics of findings with their namespace, for up to so many namespaces
    #[arg(long, value_name = "COUNT", default_value_t = 0)]
    pub metric_namespaces: usize,
    /// Tell teams the policy and their own history, through the entry that the chart adds to the webhook configuration of this name
    #[arg(long, value_name = "NAME", conflicts_with_all = ["no_cluster", "register"])]
    pub answer_for: Option<String>,
    /// Read no evidence from registries
    #[arg(long)]
    pub no_images: bool,
    /// A directory for the indexes of image layers, which a restart then finds again [default: a temporary one]
    #[arg(long, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// The size of the volume that --cache-dir is on. A tenth of it stays free
    #[arg(long, value_name = "QUANTITY", default_value = "1Gi", value_parser = bytes)]
    pub cache_dir_size: u64,
    /// Rehearse applies, for the entry that the chart adds to the webhook configuration of this name
    #[arg(
        long,
        value_name = "NAME",
        requires = "rehearsal_image",
        conflicts_with = "no_cluster"
    )]
    pub rehearse_for: Option<String>,
    /// seaworthy's own image, which seals and observes a rehearsed Pod
    #[arg(long, value_name = "IMAGE")]
    pub rehearsal_image: Option<String>,
    /// A pull secret for that image, in the namespace seaworthy-rehearsal; may be repeated
    #[arg(long, value_name = "NAME")]
    pub rehearsal_pull_secret: Vec<String>,
    /// How many rehearsals this replica runs at once. One namespace gets at most half
    #[arg(long, value_name = "COUNT", default_value_t = 4)]
    pub rehearsal_slots: usize,
    /// After SIGTERM, keep serving for this long, while the Service stops sending us requests
    #[arg(long, value_name = "SECONDS", default_value_t = 0)]
    pub drain: u64,
}

fn socket_address(text: &str) -> Result<SocketAddr, String> {
    let full = if text.starts_with(':') {
        format!("[::]{text}")
    } else {
        text.to_owned()
    };
    let mut found = std::net::ToSocketAddrs::to_socket_addrs(&full)
        .into_iter()
        .flatten();
    found
        .next()
        .ok_or_else(|| "write it as HOST:PORT, such as 127.0.0.1:8443".to_owned())
}

fn bytes(text: &str) -> Result<u64, &'static str> {
    Quantity::parse(text)
        .and_then(|size| size.units().try_into().ok())
        .ok_or("write it as a size, such as 1Gi")
}

fn https_url(text: &str) -> Result<Uri, String> {
    let url = text
        .parse::<Uri>()
        .ok()
        .filter(|url| url.scheme_str() == Some("https") && url.query().is_none());
    url.ok_or_else(|| {
        "the API server calls only https URLs, such as https://127.0.0.1:8443".to_owned()
    })
}
