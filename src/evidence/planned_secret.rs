//! A Secret as it will be, where a controller has yet to make or fill it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::facts::{Keys, SecretDetails};
use super::lookup::Lookup;
use crate::k8s::planned_secret::PlannedSecret;

pub fn with_plans(stored: Lookup<Arc<Keys>>, plans: &[Arc<PlannedSecret>]) -> Lookup<Arc<Keys>> {
    let present = stored.clone().present();
    let is_made = plans.iter().any(|plan| !plan.only_merges);
    let planned = || plans.iter().flat_map(|plan| &plan.keys).map(String::as_str);
    match &present {
        None if !is_made => return stored,
        None if plans.iter().any(|plan| plan.is_opaque_to_us) => return Lookup::Unknown,
        Some(keys)
            if keys.all().next().is_none() && plans.iter().any(|plan| plan.keys.is_empty()) =>
        {
            return Lookup::Unknown;
        }
        Some(keys) if keys.keyring().is_some() || planned().all(|key| keys.has(key)) => {
            return stored;
        }
        _ => {}
    }
    let all: BTreeSet<_> = planned()
        .chain(present.iter().flat_map(|keys| keys.all()))
        .collect();
    Lookup::Present(Arc::new(Keys {
        text: all.into_iter().map(Box::from).collect(),
        filled_by: plans.first().map(|plan| plan.maker.as_str().into()),
        secret: Some(Box::new(SecretDetails {
            r#type: "Opaque".into(),
            keyring: None,
            version: "".into(),
        })),
        ..Keys::default()
    }))
}

#[cfg(test)]
mod tests {

    #[test]
    fn what_will_be_made_is_neither_missing_nor_unknown() {
        let external = |spec: &str| {
            format!(
                "{{apiVersion: external-secrets.io/v1, kind: ExternalSecret, metadata: {{name: s}}, spec: {spec}}}"
            )
        };
        let sealed = "{apiVersion: bitnami.com/v1alpha1, kind: SealedSecret, metadata: {name: s}, spec: {encryptedData: {ca.crt: x}}}";
        let certificate = "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: c}, spec: {secretName: s}}";
        let stored = "{apiVersion: v1, kind: Secret, metadata: {name: s, labels: {reconcile.external-secrets.io/managed: 'true'}}, stringData: {a: b}}";
        for (given, expected) in [
            (external("{data: [{secretKey: ca.crt}]}"), None),
            (
                format!("{stored}, {}", external("{data: [{secretKey: ca.crt}]}")),
                None,
            ),
            (external("{dataFrom: [{extract: {key: all}}]}"), None),
            (sealed.to_owned(), None),
            (certificate.to_owned(), None),
            (
                external("{data: [{secretKey: ca.cert}]}"),
                Some("missing-key"),
            ),
            (
                external("{data: [{secretKey: ca.crt}], target: {template: {data: {url: x}}}}"),
                Some("missing-key"),
            ),
            (
                external("{data: [{secretKey: ca.crt}], target: {name: other}}"),
                Some("missing-object"),
            ),
            (
                external("{data: [{secretKey: ca.crt}], target: {creationPolicy: Merge}}"),
                Some("missing-object"),
            ),
        ] {
            let case = format!(
                "env: [{{name: A, valueFrom: {{secretKeyRef: {{name: s, key: ca.crt}}}}}}], given: [{given}]"
            );
            let found = crate::testing::decisions(&case, crate::testing::Evidence::Cluster, "");
            assert_eq!(
                found.first().map(|decision| decision.found.rule.as_str()),
                expected,
                "{given}"
            );
        }
    }
}
