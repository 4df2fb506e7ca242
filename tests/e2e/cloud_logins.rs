//! Each cloud's login, against servers on loopback. The registries keep their real names, and a proxy of ours answers for them.

use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::harness::{ReservedPort, Server, deployment, eventually, run, tool};
use crate::registries::{Answer, Asked, Image, Mock, archive, status};

const ECR: &str = "123456789012.dkr.ecr.eu-west-1.amazonaws.com";
const GAR: &str = "europe-docker.pkg.dev";
const ACR: &str = "team.azurecr.io";
const OTHER: &str = "registry.example.com";

fn json_answer(body: Value) -> Answer {
    Answer::Send(200, String::new(), body.to_string().into_bytes())
}

fn login_in(asked: &Asked) -> Option<String> {
    String::from_utf8(
        BASE64_STANDARD
            .decode(asked.authorization.as_ref()?.strip_prefix("Basic ")?)
            .ok()?,
    )
    .ok()
}

/// Every cloud's token services and registries.
struct Cloud {
    mock: Mock,
    /// What a token service answers.
    status: Arc<AtomicU16>,
    issued: Arc<AtomicUsize>,
    files: tempfile::TempDir,
}

impl Cloud {
    fn start(life: i64) -> Self {
        let (code, issued) = (Arc::new(AtomicU16::new(200)), Arc::new(AtomicUsize::new(0)));
        let (status_now, count, image) = (
            code.clone(),
            issued.clone(),
            Image::new(&[archive(&["app/server"])]),
        );
        let mock = Mock::start(move |asked| {
            let has = |part: &str| asked.text.contains(part);
            if asked.path.contains("/v2/") {
                let is_known = login_in(asked).is_some_and(|login| {
                    login.contains(":granted-") || login.ends_with("-auth-token")
                });
                return match is_known {
                    false => status(401, "WWW-Authenticate: Basic realm=\"r\"\r\n"),
                    true if asked.path.contains("/manifests/absent") => {
                        status(404, "Docker-Distribution-Api-Version: registry/2.0\r\n")
                    }
                    true => image.answer(&asked.path),
                };
            } else if status_now.load(Relaxed) != 200 {
                return Answer::Send(
                    status_now.load(Relaxed),
                    "Retry-After: 60\r\n".into(),
                    b"granted-echo".to_vec(),
                );
            }
            let token = || format!("granted-{}", count.fetch_add(1, Relaxed));
            let asks_google =
                has("/service-accounts/default/token") && has("metadata-flavor: Google");
            let asks_entra = has("/tenant/oauth2/v2.0/token")
                && has("client_assertion=of-the-pod")
                && has("client_id=client");
            if asks_google || asks_entra {
                json_answer(json!({"access_token": token(), "expires_in": life}))
            } else if has("/oauth2/exchange")
                && has("access_token=granted-")
                && has(&format!("service={ACR}"))
            {
                json_answer(json!({"refresh_token": "granted-refresh"}))
            } else if has("/v1/credentials") && has("authorization: of-the-pod") {
                json_answer(
                    json!({"AccessKeyId": "KEY", "SecretAccessKey": "granted-key", "Token": "session", "Expiration": "2999-01-01T00:00:00Z"}),
                )
            } else if has("GetAuthorizationToken")
                && has("Credential=KEY/")
                && has("/eu-west-1/ecr/aws4_request")
            {
                let end = jiff::Timestamp::now().as_second() + life;
                json_answer(
                    json!({"authorizationData": [{"authorizationToken": BASE64_STANDARD.encode(format!("AWS:{}", token())), "expiresAt": end}]}),
                )
            } else {
                status(400, "")
            }
        });
        let files = tempfile::tempdir().unwrap();
        std::fs::write(files.path().join("token"), "of-the-pod\n").unwrap();
        Self {
            mock,
            status: code,
            issued,
            files,
        }
    }

    fn serve(&self, flags: &str, more: &[(&str, &str)]) -> Server {
        let (url, token) = (
            format!("http://{}", self.mock.host),
            self.files.path().join("token"),
        );
        let registries = [ECR, GAR, ACR, OTHER]
            .map(|host| json!({"host": host, "plainHttp": true, "credentials": "node"}));
        Server::start(
            &json!({"registries": registries}).to_string(),
            &format!("--no-cluster {flags}"),
            |command| {
                command
                    .env_clear()
                    .env("HTTP_PROXY", &url)
                    .env("HTTPS_PROXY", &url)
                    .env("GCE_METADATA_HOST", &self.mock.host);
                command
                    .env("AZURE_AUTHORITY_HOST", &url)
                    .env("AZURE_CLIENT_ID", "client")
                    .env("AZURE_TENANT_ID", "tenant");
                for name in [
                    "AZURE_FEDERATED_TOKEN_FILE",
                    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
                ] {
                    command.env(name, &token);
                }
                command
                    .env(
                        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                        format!("{url}/v1/credentials"),
                    )
                    .env("AWS_ENDPOINT_URL", &url)
                    .envs(more.iter().copied())
            },
        )
    }

    fn token_requests(&self) -> usize {
        ["GET", "POST"]
            .iter()
            .flat_map(|method| self.mock.asked(method, ""))
            .filter(|asked| !asked.path.contains("/v2/"))
            .count()
    }
}

/// Its command is not in the image, so it is denied once that is read.
fn review(server: &Server, host: &str, name: &str) -> String {
    server
        .review(
            "default",
            &deployment(
                "app",
                json!({"image": format!("{host}/team/{name}"), "command": ["/absent"]}),
            ),
        )
        .to_string()
}

#[test]
fn each_cloud_opens_its_own_registries_and_no_others() {
    for (name, host) in [("ecr", ECR), ("gar", GAR), ("acr", ACR)] {
        let cloud = Cloud::start(3600);
        let server = cloud.serve(&format!("--registry-login {name}"), &[]);
        assert!(
            review(&server, host, "app:1").contains("[command-not-found]"),
            "{name}: {}",
            review(&server, host, "app:1")
        );
        let absent = review(&server, host, "app:absent");
        assert!(
            absent.contains(r#""allowed":false"#)
                && absent.contains("[image-not-found]")
                && !absent.contains("[pull-secret]"),
            "{absent}"
        );
        assert_eq!(cloud.issued.load(Relaxed), 1);
        for other in [ECR, GAR, ACR, OTHER]
            .into_iter()
            .filter(|other| *other != host)
        {
            assert_eq!(
                review(&server, other, "app:1")
                    .matches("seaworthy has no login there")
                    .count(),
                1
            );
            assert!(
                cloud
                    .mock
                    .asked("HEAD", other)
                    .iter()
                    .all(|asked| asked.authorization.is_none())
            );
        }
        assert!(!server.log().contains("granted-") && !server.metrics().contains("granted-"));
    }
}

#[test]
fn with_no_login_turned_on_no_token_service_is_asked() {
    let cloud = Cloud::start(3600);
    let server = cloud.serve("", &[]);
    for (name, host) in [("ecr", ECR), ("gar", GAR), ("acr", ACR)] {
        let answer = review(&server, host, "app:1");
        assert!(
            answer.contains(r#""allowed":true"#)
                && answer.contains(&format!("registryLogins.{name}")),
            "{answer}"
        );
    }
    assert_eq!(cloud.token_requests(), 0);
}

#[test]
fn a_token_is_renewed_before_it_ends_and_outlasts_a_failed_renewal() {
    for (name, host) in [("ecr", ECR), ("gar", GAR), ("acr", ACR)] {
        let cloud = Cloud::start(8);
        let server = cloud.serve(&format!("--registry-login {name}"), &[]);
        for (round, (code, issued)) in [(200, 1), (200, 2), (503, 2)].into_iter().enumerate() {
            std::thread::sleep(Duration::from_millis(if round == 0 { 0 } else { 4100 }));
            cloud.status.store(code, Relaxed);
            assert!(
                review(&server, host, &format!("app-{round}:1")).contains("[command-not-found]"),
                "{name} {round}"
            );
            assert_eq!(cloud.issued.load(Relaxed), issued, "{name} {round}");
        }
        assert_eq!(
            server
                .log_lines("cannot log in to a cloud's registry")
                .len(),
            1
        );
    }
}

#[test]
fn a_refusal_or_a_rate_limit_leaves_the_image_unknown_and_is_not_tried_at_each_review() {
    for (name, host) in [("ecr", ECR), ("gar", GAR), ("acr", ACR)] {
        for code in [403, 429] {
            let cloud = Cloud::start(3600);
            cloud.status.store(code, Relaxed);
            let server = cloud.serve(&format!("--registry-login {name}"), &[]);
            for image in ["app:absent", "b:1", "c:1"] {
                let answer = review(&server, host, image);
                assert!(
                    answer.contains(r#""allowed":true"#)
                        && answer.contains("could not log in")
                        && !answer.contains("granted-"),
                    "{answer}"
                );
            }
            assert_eq!(cloud.token_requests(), 1);
            assert!(!server.log().contains("granted-"));
        }
    }
}

struct Moto(Child);

impl Drop for Moto {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn irsa_gets_a_token_from_a_stand_in_that_checks_signatures() {
    let reserved = ReservedPort::new();
    let port = reserved.address().port();
    let mut moto = Command::new(tool("moto_server"));
    // From its fourth request on, it checks the signature and the role's rights.
    moto.args(["-H", "127.0.0.1", "-p", &port.to_string()])
        .env("INITIAL_NO_AUTH_ACTION_COUNT", "3");
    let _moto = Moto(
        moto.stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    eventually("it listens", || {
        TcpStream::connect(("127.0.0.1", port)).is_ok()
    });
    let url = format!("http://127.0.0.1:{port}");
    let rights = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "ecr:GetAuthorizationToken", "Resource": "*"}]});
    for action in [
        "Action=CreateRole&AssumeRolePolicyDocument={}".to_owned(),
        format!("Action=PutRolePolicy&PolicyName=read&PolicyDocument={rights}"),
    ] {
        let signed =
            "Authorization: AWS4-HMAC-SHA256 Credential=a/20300101/us-east-1/iam/aws4_request";
        run(
            Command::new("curl").args([
                "-sSf",
                "--noproxy",
                "*",
                "-H",
                signed,
                "-d",
                &format!("{action}&RoleName=reader&Version=2010-05-08"),
                &url,
            ]),
            "",
        )
        .ok();
    }
    let cloud = Cloud::start(3600);
    let token = cloud.files.path().join("token").display().to_string();
    let irsa = [
        ("AWS_ENDPOINT_URL", &*url),
        ("AWS_ROLE_ARN", "arn:aws:iam::123456789012:role/reader"),
        ("AWS_WEB_IDENTITY_TOKEN_FILE", &token),
    ];
    let server = cloud.serve("--registry-login ecr", &irsa);
    review(&server, ECR, "app:1");
    eventually("it has logged in", || {
        cloud
            .mock
            .asked("HEAD", ECR)
            .iter()
            .filter_map(login_in)
            .any(|login| login == "AWS:123456789012-auth-token")
    });
    assert_eq!(cloud.token_requests(), 0);
}
