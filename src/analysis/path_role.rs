//! What the name of a flag or variable says about the path that it is given.

use crate::paths::{extension, is_within, parts};
use crate::text::is_one_of;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The program needs to read it: a config, certificate, key or token.
    Input,
    /// It looks like something to read, but nothing says that it is needed.
    LikelyInput,
    /// What an interpreter is to run. Images usually hold it.
    Source,
    /// A file or directory of unknown use.
    Other,
    /// Text that begins with a slash, which may as well be part of a URL.
    Doubtful,
    /// A place for data, which is usually written but may only be read.
    Data,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    File,
    Directory,
    Either,
}

fn is_input(word: &str) -> bool {
    is_single_file(word)
        || ["config", "conf", "cfg", "configuration"]
            .iter()
            .any(|end| word.ends_with(end))
        || is_one_of(
            word,
            "configs settings properties rule rules policy policies certs certificates keys tls ssl secrets credential \
        credentials creds tokens",
        )
}

/// Whether a flag or variable names something that is seldom built into an image.
pub fn names_credential(name: &str) -> bool {
    let topic = Name::of(name).topic;
    is_single_file(&topic)
        || matches!(
            topic.as_str(),
            "credentials" | "creds" | "certs" | "secrets" | "keys" | "tls"
        )
}

fn is_single_file(word: &str) -> bool {
    is_one_of(
        word,
        "cert certificate crt ca cacert cacerts pem key privatekey apikey jwks token secret password passwd \
        htpasswd keystore truststore keytab kubeconfig tlscert tlskey tlscacert tlspsk psk sslcert sslkey sslrootcert license",
    )
}

fn says_written(word: &str) -> bool {
    is_one_of(
        word,
        "out output keyout dump save dest destination dst generate generated export",
    )
}

fn is_output(word: &str) -> bool {
    is_one_of(
        word,
        "log logs logging pid cache tmp temp lock wal scratch spool history",
    )
}

fn is_data(word: &str) -> bool {
    is_one_of(
        word,
        "data storage db database tsdb state work report reports result results backup upload uploads checkpoint \
        snapshot target status position positions",
    )
}

/// Words for URL paths, patterns and sockets, and for paths on another machine.
fn is_no_file(word: &str) -> bool {
    is_one_of(
        word,
        "url uri prefix route endpoint metrics telemetry base context redirect health healthz ready readiness \
        liveness ping callback api http web pattern regex regexp exclude include ignore filter match cgroup \
        cgroups socket sock address addr listen registration mount subject subj topic",
    )
}

fn is_elsewhere(word: &str) -> bool {
    is_one_of(
        word,
        "vault consul etcd zk zookeeper znode ssm parameter s3 gcs hdfs remote url uri route endpoint oauth oidc",
    )
}

pub fn has_input_extension(path: &str) -> bool {
    let is_config = |end| {
        matches!(
            end,
            "yaml"
                | "yml"
                | "json"
                | "toml"
                | "conf"
                | "cfg"
                | "ini"
                | "properties"
                | "xml"
                | "hcl"
                | "cnf"
        )
    };
    extension(path).is_some_and(|end| {
        is_config(end)
            || matches!(
                end,
                "pem" | "crt" | "key" | "cert" | "jks" | "p12" | "keytab" | "rego"
            )
    })
}

fn has_file_system_root(path: &str) -> bool {
    let is_system = |root| {
        matches!(
            root,
            "etc"
                | "var"
                | "opt"
                | "usr"
                | "run"
                | "home"
                | "root"
                | "mnt"
                | "srv"
                | "tmp"
                | "app"
                | "data"
        )
    };
    let is_usual_mount = |root| {
        matches!(
            root,
            "conf"
                | "config"
                | "configs"
                | "cert"
                | "certs"
                | "tls"
                | "ssl"
                | "secrets"
                | "credentials"
        )
    };
    path.starts_with('/')
        && parts(path)
            .next()
            .is_some_and(|root| is_system(root) || is_usual_mount(root))
}

/// The lower-case words of `--tls-cert-file`, `config.filePath` or `CONFIG_FILE`.
pub fn name_words(name: &str) -> Vec<String> {
    let is_known =
        |stem: &str| is_input(stem) || is_output(stem) || is_data(stem) || says_written(stem);
    let is_one_word = |a: &u8, b: &u8| {
        a.is_ascii_alphanumeric() == b.is_ascii_alphanumeric()
            && !(a.is_ascii_lowercase() && b.is_ascii_uppercase())
    };
    let (mut words, mut end) = (Vec::with_capacity(6), 0);
    for bytes in name.as_bytes().chunk_by(is_one_word) {
        end += bytes.len();
        if !bytes[0].is_ascii_alphanumeric() {
            continue;
        }
        let mut word = String::from(&name[end - bytes.len()..end]);
        word.make_ascii_lowercase();
        let halves = |noun| {
            Some([
                word.strip_suffix(noun)
                    .filter(|stem| !stem.is_empty() && is_known(stem))?,
                noun,
            ])
        };
        match halves("file")
            .or_else(|| halves("path"))
            .or_else(|| halves("dir"))
        {
            Some(halves) => words.extend(halves.map(String::from)),
            None => words.push(word),
        }
    }
    words
}

/// Whether a name's words include one of `wanted`, which spaces separate.
pub fn has_word(words: &[String], wanted: &str) -> bool {
    words.iter().any(|word| is_one_of(word, wanted))
}

pub fn is_path_noun(word: &str) -> bool {
    noun_shape(word).is_some()
}

fn noun_shape(word: &str) -> Option<Shape> {
    match word {
        "file" | "files" | "filename" | "filepath" | "bundle" => Some(Shape::File),
        "dir" | "dirs" | "directory" | "folder" | "root" | "home" => Some(Shape::Directory),
        "path" | "paths" | "location" | "locations" => Some(Shape::Either),
        _ => None,
    }
}

/// A name, taken apart: `--log-config-file` is about a `config`, which is a file.
struct Name {
    words: Vec<String>,
    topic: String,
    noun: Option<Shape>,
}

impl Name {
    fn of(name: &str) -> Self {
        let words = name_words(&name.replace("Store", "store"));
        let topic = words
            .iter()
            .rev()
            .find(|word| !is_path_noun(word))
            .cloned()
            .unwrap_or_default();
        let nouns = || words.iter().rev().map_while(|word| noun_shape(word));
        let noun = nouns()
            .find(|shape| *shape != Shape::Either)
            .or(nouns().next());
        Self { words, topic, noun }
    }

    fn has(&self, test: fn(&str) -> bool) -> bool {
        self.words.iter().any(|word| test(word))
    }

    fn classify(&self, path: &str) -> Option<(Role, Shape)> {
        let topic = self.topic.as_str();
        let shape = match self.noun {
            Some(shape) if shape != Shape::Either => shape,
            _ if path.ends_with('/') => Shape::Directory,
            _ if extension(path).is_some() || is_single_file(topic) => Shape::File,
            _ => Shape::Either,
        };
        let is_named_a_file = matches!(self.noun, Some(Shape::File | Shape::Directory));
        let is_surely_file = is_named_a_file
            || has_input_extension(path)
            || (has_file_system_root(path) && !self.has(is_elsewhere));
        let is_scratch = ["/tmp", "/run", "/var/run", "/var/tmp"]
            .iter()
            .any(|directory| is_within(path, directory));
        let is_on_the_node =
            self.has(|word| matches!(word, "host" | "hostpath" | "kubelet")) && !is_input(topic);
        let is_for_other_pods = self.words.windows(2).any(|pair| {
            pair[0] == "spark" && matches!(pair[1].as_str(), "executor" | "kubernetes")
        });
        let role = if is_on_the_node || is_for_other_pods || (is_no_file(topic) && !is_named_a_file)
        {
            return None;
        } else if self.has(says_written)
            || is_output(topic)
            || self.words.first().is_some_and(|word| word == "write")
        {
            if is_surely_file || extension(path).is_some() {
                Role::Output
            } else {
                Role::Doubtful
            }
        } else if !is_surely_file {
            Role::Doubtful
        } else if is_data(topic) || (shape == Shape::Directory && is_scratch) {
            Role::Data
        } else if is_input(topic) {
            let is_hedged = self.has(|word| {
                matches!(
                    word,
                    "optional" | "local" | "default" | "fallback" | "override" | "host" | "watch"
                )
            });
            if is_hedged { Role::Other } else { Role::Input }
        } else if shape == Shape::File && (is_named_a_file || has_input_extension(path)) {
            Role::LikelyInput
        } else {
            Role::Other
        };
        Some((role, shape))
    }
}

/// `None` if the flag does not take a path in the container.
pub fn of_flag(flag: &str, path: &str) -> Option<(Role, Shape)> {
    let name = match flag {
        "-c" | "-C" if flag == "-c" || has_input_extension(path) => "config",
        "-f" | "--file" | "--filename" if has_input_extension(path) => "config",
        "-o" | "-O" => "output",
        _ => flag,
    };
    Name::of(name).classify(path)
}

pub fn of_operand(path: &str) -> (Role, Shape) {
    match extension(path) {
        Some(_) if has_input_extension(path) => (Role::LikelyInput, Shape::File),
        Some(_) => (Role::Doubtful, Shape::File),
        None => (Role::Doubtful, Shape::Either),
    }
}

/// Programs ignore more variables than flags, so only a name that marks a required input gets that role.
pub fn of_variable(variable: &str, path: &str) -> Option<(Role, Shape)> {
    if matches!(
        variable,
        "PATH" | "HOME" | "SHELL" | "CLASSPATH" | "PYTHONPATH" | "GOPATH" | "NODE_PATH"
    ) || variable.starts_with("LD_")
    {
        return None;
    }
    let name = Name::of(variable);
    let (role, shape) = name.classify(path)?;
    let is_required = name.noun == Some(Shape::File)
        || matches!(name.topic.as_str(), "credentials" | "kubeconfig");
    let role = match role {
        Role::Input if !is_required || shape == Shape::Directory => Role::LikelyInput,
        Role::Output | Role::Data if name.noun.is_none() => Role::Doubtful,
        role => role,
    };
    Some((role, shape))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_is_read_by_its_topic() {
        for (flag, path, role) in [
            ("--job-config-path", "/etc/job-config", Some(Role::Input)),
            ("--log-config", "/etc/log.yaml", Some(Role::Input)),
            (
                "-Djavax.net.ssl.trustStore.keyFile",
                "/k",
                Some(Role::Input),
            ),
            (
                "--remote-write.config-file",
                "/etc/rw.yaml",
                Some(Role::Input),
            ),
            ("--cafile", "/ca", Some(Role::Input)),
            ("--config-output-file", "/etc/a.yaml", Some(Role::Output)),
            ("--token-cache-dir", "/var/cache", Some(Role::Output)),
            ("--cert-dir", "/tmp/certs", Some(Role::Data)),
            ("--token-path", "/oauth/token", Some(Role::Doubtful)),
            (
                "--vault-secret-path",
                "/secrets/team/db",
                Some(Role::Doubtful),
            ),
            (
                "--web.console.templates",
                "/etc/prometheus/consoles",
                Some(Role::Other),
            ),
            ("--config-url", "/etc/config.json", None),
            (
                "--kubelet-registration-path",
                "/var/lib/kubelet/csi.sock",
                None,
            ),
        ] {
            assert_eq!(of_flag(flag, path).map(|found| found.0), role, "{flag}");
        }
    }

    #[test]
    fn few_variables_mark_a_required_input() {
        for (name, role) in [
            ("APP_CONFIG_FILE", Role::Input),
            ("GOOGLE_APPLICATION_CREDENTIALS", Role::Input),
            ("CONFIG_DIR", Role::LikelyInput),
        ] {
            assert_eq!(of_variable(name, "/etc/a").unwrap().0, role, "{name}");
        }
    }
}
