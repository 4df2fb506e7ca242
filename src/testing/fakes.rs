//! Stand-ins for the API server and for registries.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::api::ListParams;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::analysis::summary::summarize;
use crate::audit::scan::scan;
use crate::cluster::api_server::{ApiServer, Listed, VisitListed};
use crate::cluster::index::{Index, Objects};
use crate::evidence::facts::{Fact, Facts, Visit};
use crate::evidence::image::{
    Access, Identity, Image, ImageConfig, ImageManifest, Images, Platform, Variant,
};
use crate::evidence::layer::{Attributes, EntryKind, Layer, Layers};
use crate::evidence::lookup::Lookup;
use crate::k8s::image_ref::ImageRef;
use crate::k8s::keyring::Credentials;
use crate::k8s::kind::{Kind, Resource};
use crate::k8s::yaml;
use crate::policy::Policy;
use crate::resolve::resolver::Sources;

/// Serves fixed objects, and notes what is read.
#[derive(Default)]
pub struct FakeApiServer {
    objects: Vec<Value>,
    forbidden: &'static str,
    reads: Mutex<Vec<String>>,
}

impl FakeApiServer {
    /// From the short forms that [`given_object`] takes.
    pub fn of(given: &str) -> Self {
        let objects = yaml::documents(&format!("[{given}]")).remove(0).unwrap().0;
        Self {
            objects: objects
                .as_array()
                .unwrap()
                .iter()
                .map(given_object)
                .collect(),
            ..Self::default()
        }
    }

    pub fn of_manifests(text: &str) -> Self {
        Self {
            objects: yaml::documents(text)
                .into_iter()
                .map(|document| document.unwrap().0)
                .collect(),
            ..Self::default()
        }
    }

    pub fn forbidding(self, plural: &'static str) -> Self {
        Self {
            forbidden: plural,
            ..self
        }
    }

    pub fn reads_of(&self, plural: &str) -> usize {
        self.reads
            .lock()
            .iter()
            .filter(|read| *read == plural)
            .count()
    }

    /// As watches would fill it.
    pub fn index(&self) -> Index {
        let index = Index::new(crate::cluster::index::SecretAccess::All);
        for kind in Kind::BUILT_IN {
            index.replace(kind, Objects::default());
            for (listed, json) in self.all(kind.resource()).unwrap() {
                index.apply(
                    kind,
                    listed.namespace,
                    listed.name,
                    summarize(kind, &json).unwrap(),
                );
            }
        }
        index
    }

    fn all(&self, resource: Resource) -> Option<Vec<(Listed, String)>> {
        self.reads.lock().push(resource.plural.to_owned());
        let is_of_it = |object: &Value| {
            object["kind"] == resource.kind
                && (!resource.group.ends_with(".dev")
                    || object["apiVersion"].to_string().contains(resource.group))
        };
        let stored = self.objects.iter().zip(0..).filter(|(object, _)| is_of_it(object)).map(|(object, uid): (_, u32)| {
            let mut stored = json!({"metadata": {"uid": uid.to_string(), "namespace": if resource.namespaced { "default" } else { "" }}});
            json_patch::merge(&mut stored, object);
            (serde_json::from_value(stored["metadata"].clone()).unwrap(), stored.to_string())
        });
        (resource.plural != self.forbidden).then(|| stored.collect())
    }
}

#[async_trait::async_trait]
impl ApiServer for FakeApiServer {
    async fn get(&self, resource: Resource<'_>, _: &str, name: &str) -> Lookup<String> {
        let Some(all) = self.all(resource) else {
            return Lookup::Unknown;
        };
        all.into_iter()
            .find(|(listed, _)| listed.name == name)
            .map_or(Lookup::Absent, |(_, json)| Lookup::Present(json))
    }

    async fn list(
        &self,
        resource: Resource<'_>,
        _: &str,
        _: ListParams,
        visit: VisitListed<'_>,
    ) -> Result<(), kube::Error> {
        let forbidden = || {
            kube::Error::Api(
                kube::core::Status::failure("forbidden", "Forbidden")
                    .with_code(403)
                    .into(),
            )
        };
        self.all(resource)
            .ok_or_else(forbidden)?
            .into_iter()
            .for_each(|(listed, json)| visit(listed, &json));
        Ok(())
    }

    async fn log(
        &self,
        _: &str,
        pod: &str,
        _: &str,
        previous: bool,
    ) -> Result<String, kube::Error> {
        Ok(format!("log of {pod}\nprevious: {previous}\n"))
    }

    async fn resource_of(&self, _: &str, kind: &str) -> Option<(String, bool)> {
        Some((format!("{}s", kind.to_lowercase()), true))
    }

    async fn serves(&self, _: Resource<'_>) -> bool {
        true
    }
}

pub async fn audit(cluster: &FakeApiServer, policy: &str) -> crate::output::report::Report {
    let (sources, policy) = (
        Sources {
            api_server: Some(cluster),
            ..Sources::default()
        },
        Policy::parse(policy, "test").unwrap(),
    );
    scan(
        cluster,
        sources,
        "",
        None,
        true,
        &policy,
        &indicatif::ProgressBar::hidden(),
    )
    .await
    .unwrap()
}

pub fn given_object(short: &Value) -> Value {
    let object = |kind: &str, name: &Value, mut rest: Value| {
        json_patch::merge(
            &mut rest,
            &json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}),
        );
        rest
    };
    let text = |key: &str, default: &'static str| short[key].as_str().unwrap_or(default).to_owned();
    let mut keys: Value = short["keys"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|key| (key.as_str().unwrap(), "x"))
        .collect();
    json_patch::merge(&mut keys, short.get("data").unwrap_or(&json!({})));
    if let Some(name) = short.get("configmap") {
        object("ConfigMap", name, json!({"data": keys}))
    } else if let Some(name) = short.get("secret") {
        object("Secret", name, json!({"stringData": keys}))
    } else if let Some(name) = short.get("pullsecret") {
        let auth = short.get("auth").cloned().unwrap_or_else(|| {
            BASE64_STANDARD
                .encode(format!("lab:{}", text("password", "lab")))
                .into()
        });
        let config = json!({"auths": {text("host", "private.test"): {"auth": auth}}}).to_string();
        object(
            "Secret",
            name,
            json!({"type": text("type", "kubernetes.io/dockerconfigjson"), "stringData": {".dockerconfigjson": config}}),
        )
    } else if let Some(name) = short.get("node") {
        let mut labels = json!({"kubernetes.io/hostname": name, "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux"});
        json_patch::merge(&mut labels, short.get("labels").unwrap_or(&json!({})));
        let status = json!({"allocatable": {"cpu": "4", "memory": "16Gi"}, "images": [{"names": short["images"]}], "nodeInfo": {"containerRuntimeVersion": short["runtime"]}});
        object(
            "Node",
            name,
            json!({"metadata": {"labels": labels}, "spec": {"taints": short["taints"]}, "status": status}),
        )
    } else if let Some(name) = short.get("crd") {
        let versions: Value = short["served"]
            .as_array()
            .unwrap()
            .iter()
            .map(|name| json!({"name": name, "served": true}))
            .collect();
        json!({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": name}, "spec": {"versions": versions}})
    } else if let Some(deployment) = short["oomKilledPod"].as_str() {
        let owner =
            json!({"kind": "ReplicaSet", "name": format!("{deployment}-5d8"), "controller": true});
        object(
            "Pod",
            &json!("killed"),
            json!({
                "metadata": {"labels": {"pod-template-hash": "5d8"}, "ownerReferences": [owner]},
                "spec": {"containers": [{"name": "app", "resources": {"limits": {"memory": short["limit"]}}}]},
                "status": {"containerStatuses": [{"name": "app", "lastState": {"terminated": {"reason": "OOMKilled"}}}]},
            }),
        )
    } else if let Some(name) = short.get("readyPod") {
        object(
            "Pod",
            name,
            json!({"spec": {"containers": [short["container"]]}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}),
        )
    } else {
        short.clone()
    }
}

/// A cluster in which nothing else exists.
pub struct OnlyPods(pub Vec<(String, Fact)>);

impl Facts for OnlyPods {
    fn get(&self, _: &Kind, _: &str, _: &str) -> Lookup<Fact> {
        Lookup::Absent
    }

    fn scan(&self, kind: &Kind, _: Option<&str>, visit: Visit) -> bool {
        let _ = self
            .0
            .iter()
            .filter(|_| *kind == Kind::Pod)
            .try_for_each(|(namespace, pod)| visit(namespace, "pod", pod));
        true
    }
}

/// Images like the lab's. It holds the given objects, for their passwords.
pub struct FakeImages(pub Vec<Value>);

/// The lab image that behaves like a public one that the rules' examples name.
fn stand_in(image: &ImageRef) -> ImageRef {
    let name = match (image.repository.as_str(), image.version()) {
        ("traefik/whoami", "v1.10") => "app:root",
        ("traefik/whoami", _) => "app:v9",
        ("library/memcached", _) => "app:named-user",
        ("arm64v8/memcached", _) => "app:arm-only",
        ("team/private-app", _) => return ImageRef::parse("private.test/team/app:1").unwrap(),
        _ => return image.clone(),
    };
    ImageRef::parse(&format!("public.test/{name}")).unwrap()
}

impl Images for FakeImages {
    fn access(&self, image: &ImageRef, identity: &Identity) -> Access {
        let secret = self.0.iter().find(|object| matches!(identity, Identity::Secret { name, .. } if object["metadata"]["name"] == *name));
        let passwords = secret
            .map(|secret| Credentials::of_secret(&secret.to_string()).for_image(image))
            .unwrap_or_default();
        let has_password =
            |password: &str| passwords.iter().any(|known| known.password == password);
        let image = stand_in(image);
        let may_look =
            has_password("lab") || has_password("example") || image.repository.starts_with("open/");
        let architecture = if image.version() == "arm-only" {
            "arm64"
        } else {
            "amd64"
        };
        let variant = Variant {
            platform: Platform {
                os: "linux".into(),
                architecture: architecture.into(),
                variant: String::new(),
            },
            digest: String::new(),
        };
        match image.host.as_str() {
            _ if has_password("slow") => Access::Unknown,
            "private.test" | "docker.io" if !may_look => Access::Refused,
            "public.test" | "private.test" if image.version().starts_with('v') => Access::NotFound,
            "public.test" | "private.test" => Access::Open(Arc::new(ImageManifest {
                variants: vec![variant],
                is_index: true,
            })),
            _ => Access::Failed {
                reason: "connection refused".into(),
                is_outage: true,
            },
        }
    }

    fn contents(&self, image: &ImageRef, _: &Identity, _: &Variant) -> Option<Image> {
        let image = stand_in(image);
        let mut config = ImageConfig {
            entrypoint: vec!["/app/server".into()],
            user: "1000".into(),
            ..ImageConfig::default()
        };
        let mut layer = Layer::default();
        let mut add = |path: &str, kind, target: &str, mode| {
            layer.add(
                path,
                kind,
                target,
                Some(Attributes {
                    mode,
                    ..Attributes::default()
                }),
            )
        };
        let elf = |machine, loader: Option<&str>, libraries: &[&str]| {
            json!({"machine": machine, "loader": loader, "search": [], "libraries": libraries})
                .to_string()
        };
        let plain = elf(62, None, &[]);
        add("etc", EntryKind::Directory, "", 0o755);
        add(
            "etc/passwd",
            EntryKind::Text,
            "app:x:1000:1000::/:/bin/sh",
            0o644,
        );
        add("tmp", EntryKind::Directory, "", 0o1777);
        add("app/server", EntryKind::Elf, &plain, 0o755);
        if image.repository == "shell" || image.version() == "script" {
            add("bin/busybox", EntryKind::Elf, &plain, 0o755);
            "sh sleep cat echo test"
                .split(' ')
                .for_each(|name| add(&format!("bin/{name}"), EntryKind::Symlink, "busybox", 0o777));
        }
        // `programs/a/b` has dash for its sh, and the programs a and b.
        if let Some(names) = image.repository.strip_prefix("programs/") {
            names
                .split('/')
                .chain(["dash", "bash"])
                .for_each(|name| add(&format!("bin/{name}"), EntryKind::Elf, &plain, 0o755));
            add("bin/sh", EntryKind::Symlink, "dash", 0o777);
        }
        match (image.repository.as_str(), image.version()) {
            ("shell", _) => {
                config = ImageConfig {
                    cmd: vec!["sh".into()],
                    ..ImageConfig::default()
                }
            }
            (_, "root") => config.user.clear(),
            (_, "named-user") => config.user = "app".into(),
            (_, "cmd-only") => config.cmd = std::mem::take(&mut config.entrypoint),
            (_, "no-command") => config.entrypoint.clear(),
            (_, "unknown-user") => config.user = "nobody".into(),
            (_, "baked") => add("etc/app/config.yaml", EntryKind::File, "", 0o644),
            (_, "packaged") => {
                config.cmd = vec!["--foreground".into()];
                add("etc/server", EntryKind::Directory, "", 0o755);
                add(
                    "etc/server/server.toml",
                    EntryKind::Text,
                    "port = 8080",
                    0o644,
                );
                add("etc/server/server.conf", EntryKind::Text, "", 0o644);
                let given_away = Attributes {
                    mode: 0o755,
                    uid: 1000,
                    ..Attributes::default()
                };
                layer.add("var/lib/server", EntryKind::Directory, "", Some(given_away));
            }
            (_, "exposed") => {
                config.cmd = ["-n", "-l", ":7000", "-C", "conf/server.rb"]
                    .map(String::from)
                    .into();
                config.exposed_ports = ["7000/tcp", "7001/udp"]
                    .map(|port| (port.to_owned(), serde::de::IgnoredAny))
                    .into();
                config
                    .volumes
                    .insert("/srv/data".into(), serde::de::IgnoredAny);
                (config.has_own_ports, config.working_dir) = (true, "/home/app".into());
                add("home/app/conf/server.rb", EntryKind::File, "", 0o644);
                for (path, mode) in [("home/app", 0o750), ("srv/data", 0o755)] {
                    layer.add(
                        path,
                        EntryKind::Directory,
                        "",
                        Some(Attributes {
                            mode,
                            uid: 1000,
                            gid: 1000,
                            capabilities: 0,
                        }),
                    );
                }
            }
            (_, "bash-script") => add("app/server", EntryKind::Script, "#!/bin/bash", 0o755),
            (_, "arm-binary") => add("app/server", EntryKind::Elf, &elf(183, None, &[]), 0o755),
            (_, "no-loader") => add(
                "app/server",
                EntryKind::Elf,
                &elf(62, Some("/lib/ld.so"), &[]),
                0o755,
            ),
            (_, "no-library") => {
                add(
                    "app/server",
                    EntryKind::Elf,
                    &elf(62, Some("/lib/ld.so"), &["liba.so"]),
                    0o755,
                );
                add("lib/ld.so", EntryKind::Elf, &plain, 0o755);
                add(
                    "lib/liba.so",
                    EntryKind::Elf,
                    &elf(62, None, &["libb.so"]),
                    0o644,
                );
            }
            (_, "script") => {
                add("app/server", EntryKind::Script, "#!/bin/sh", 0o755);
                add("run", EntryKind::Directory, "", 0o755);
                add("var/run", EntryKind::Symlink, "../run", 0o777);
            }
            _ => {}
        }
        let layers = Some(Layers(vec![Arc::new(layer.finish())]));
        Some(Image {
            config: Arc::new(config),
            size: 1 << 30,
            layers,
            top_layers: None,
            architecture: "amd64".into(),
        })
    }
}
