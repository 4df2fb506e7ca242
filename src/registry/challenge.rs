//! How a registry asks to be logged in to.

use std::collections::HashMap;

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
    pub fn parse(header: &str) -> Option<Self> {
        let (scheme, mut rest) = header.trim().split_once(' ').unwrap_or((header, ""));
        let mut parameters = HashMap::new();
        while let Some((name, after)) = rest.split_once('=') {
            let value;
            (value, rest) = match after.trim_start().strip_prefix('"') {
                Some(quoted) => quoted.split_once('"')?,
                None => after.split_once(',').unwrap_or((after, "")),
            };
            parameters
                .entry(name.trim_matches([',', ' ']).to_lowercase())
                .or_insert_with(|| value.trim().to_owned());
        }
        match scheme.to_lowercase().as_str() {
            "basic" => Some(Self::Basic),
            "bearer" => Some(Self::Bearer {
                realm: parameters.remove("realm")?,
                service: parameters.remove("service"),
                scope: parameters.remove("scope"),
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
            r#"bearer scope="repository:a:pull,push", Realm="https://a/t?x=1",service=r"#,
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
            (Challenge::parse("Basic"), Challenge::parse("Negotiate")),
            (Some(Challenge::Basic), None)
        );
    }
}
