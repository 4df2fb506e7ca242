//! Where in an object something is written.

#[derive(Clone, Debug, Default)]
pub struct Location {
    pub container: Option<String>,
    /// From the object's root: `spec.template.spec.containers[0].args[5]`.
    pub field: String,
    /// From the container or Pod spec: `args[5]`.
    pub short_field: String,
}

impl Location {
    /// A field outside the Pod spec.
    pub fn at(field: impl AsRef<str>) -> Self {
        let field = field.as_ref().to_owned();
        Self {
            container: None,
            short_field: field.clone(),
            field,
        }
    }
}
