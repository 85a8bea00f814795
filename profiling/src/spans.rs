//! `tracing` spans that are made once and entered every frame.

use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock, PoisonError};

use tracing::Span;
use tracing_core::field::FieldSet;
use tracing_core::{Callsite, Interest, Kind, Level, Metadata, identify_callsite};

/// A span's name is part of its static metadata, so a name chosen at run time needs a call site
/// made at run time.
struct NamedSite(OnceLock<Metadata<'static>>);

impl Callsite for NamedSite {
    fn set_interest(&self, _: Interest) {}

    fn metadata(&self) -> &Metadata<'_> {
        self.0.get().expect("set before the site is registered")
    }
}

/// Call sites live for ever, so there is one for each distinct name.
fn metadata_for(name: &'static str) -> &'static Metadata<'static> {
    static SITES: Mutex<BTreeMap<&str, &Metadata<'_>>> = Mutex::new(BTreeMap::new());
    let mut sites = SITES.lock().unwrap_or_else(PoisonError::into_inner);
    sites.entry(name).or_insert_with(|| {
        let site: &'static NamedSite = Box::leak(Box::new(NamedSite(OnceLock::new())));
        let metadata = site.0.get_or_init(|| {
            let fields = FieldSet::new(&[], identify_callsite!(site));
            let (file, line) = (Some(file!()), Some(line!()));
            Metadata::new(
                name,
                "animstage",
                Level::INFO,
                file,
                line,
                None,
                fields,
                Kind::SPAN,
            )
        });
        tracing_core::callsite::register(site);
        metadata
    })
}

/// Makes a root span called `name`, at level `INFO` with the target `animstage`.
///
/// Making a span allocates, but entering it does not, so keep the span and enter it every frame.
/// The span belongs to the subscriber that is installed now. With no subscriber, entering the span
/// costs one branch.
pub fn named_span(name: &'static str) -> Span {
    if Level::INFO > tracing::level_filters::LevelFilter::current() {
        return Span::none();
    }
    let metadata = metadata_for(name);
    if !tracing::dispatcher::get_default(|subscriber| subscriber.enabled(metadata)) {
        return Span::none();
    }
    Span::new_root(metadata, &metadata.fields().value_set(&[]))
}
