//! How a registry asks to be logged in to.

use http_auth::{ChallengeParser, ChallengeRef};

#[derive(Debug, PartialEq)]
pub enum Challenge {
    Basic,
    Bearer {
        realm: String,
        service: Option<String>,
        scope: Option<String>,
    },
}

impl Challenge {
    /// As in containerd, Bearer wins whatever the order.
    pub fn parse<'a>(headers: impl Iterator<Item = &'a str>) -> Option<Self> {
        let all = headers.flat_map(|header| ChallengeParser::new(header).map_while(Result::ok));
        all.filter_map(|challenge| Self::known(&challenge))
            .min_by_key(|challenge| *challenge == Self::Basic)
    }

    fn known(challenge: &ChallengeRef) -> Option<Self> {
        let parameter = |name| {
            challenge
                .params
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(name))
                .map(|(_, value)| value.to_unescaped())
        };
        match challenge.scheme.to_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: parameter("realm")?,
                service: parameter("service"),
                scope: parameter("scope"),
            }),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Challenge;

    #[test]
    fn challenges_are_read_with_commas_inside_quotes() {
        let parsed = Challenge::parse(
            [r#"bearer scope="repository:a:pull,push", Realm="https://a/t?x=1",service=r"#]
                .into_iter(),
        );
        assert_eq!(
            parsed,
            Some(Challenge::Bearer {
                realm: "https://a/t?x=1".into(),
                service: Some("r".into()),
                scope: Some("repository:a:pull,push".into())
            })
        );
        assert_eq!(
            (
                Challenge::parse(["Basic"].into_iter()),
                Challenge::parse(["Negotiate"].into_iter())
            ),
            (Some(Challenge::Basic), None)
        );
    }
}
