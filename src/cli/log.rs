//! The server's log: one JSON object a line, on standard error.

use std::fmt;

use serde_json::{Map, Value};
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::EnvFilter;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::text::masked;

pub fn start() {
    // We report what goes wrong in the client library once, in our own words. It would say it on every retry.
    let filter =
        EnvFilter::try_from_default_env().unwrap_or_else(|_| EnvFilter::new("seaworthy=info"));
    tracing_subscriber::fmt()
        .with_env_filter(filter)
        .with_writer(std::io::stderr)
        .event_format(JsonLine)
        .init();
}

/// The stock JSON format would turn the list of findings into a string.
struct JsonLine;

#[derive(Default)]
struct Fields(Map<String, Value>);

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let text = masked(&format!("{value:?}")).into_owned();
        let parsed = serde_json::from_str(&text)
            .ok()
            .filter(|_| field.name() != "message");
        self.0.insert(
            field.name().to_owned(),
            parsed.unwrap_or_else(|| text.into()),
        );
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.0.insert(field.name().to_owned(), masked(value).into());
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static>
    FormatEvent<S, N> for JsonLine
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut writer: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut fields = Fields::default();
        event.record(&mut fields);
        fields
            .0
            .insert("time".to_owned(), jiff::Timestamp::now().to_string().into());
        fields.0.insert(
            "level".to_owned(),
            event.metadata().level().as_str().to_lowercase().into(),
        );
        writeln!(writer, "{}", Value::Object(fields.0))
    }
}
