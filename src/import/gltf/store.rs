//! Buffers, views and images, each read once and only when needed, and the memory allowance.

use super::json::{Index, entry};
use super::schema::Document;
use super::{meshopt, uri};
use crate::asset::warnings::quoted;
use crate::error::{Error, Result};
use crate::import::file::{Allowance, Resolver, check_image, io_error, malformed};
use crate::limits;
use std::collections::{BTreeMap, HashMap};
use std::ops::{Deref, Range};
use std::rc::Rc;
use std::sync::Arc;

/// Bytes that are cheap to clone and to slice.
#[derive(Clone)]
pub(super) enum Bytes<'a> {
    Borrowed(&'a [u8]),
    Shared(Rc<Vec<u8>>, Range<usize>),
}

impl Bytes<'_> {
    fn new(bytes: Vec<u8>) -> Self {
        let all = 0..bytes.len();
        Self::Shared(Rc::new(bytes), all)
    }

    fn slice(&self, offset: usize, length: usize) -> Option<Self> {
        let end = offset
            .checked_add(length)
            .filter(|end| *end <= self.len())?;
        Some(match self {
            Self::Borrowed(bytes) => Self::Borrowed(&bytes[offset..end]),
            Self::Shared(bytes, own) => {
                Self::Shared(bytes.clone(), own.start + offset..own.start + end)
            }
        })
    }
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Shared(bytes, range) => &bytes[range.clone()],
        }
    }
}

pub(super) struct Store<'a, 'r> {
    pub(super) document: &'a Document,
    binary: Option<&'a [u8]>,
    resolver: Resolver<'r>,
    files: HashMap<String, Result<Bytes<'a>>>,
    buffers: BTreeMap<usize, Result<Bytes<'a>>>,
    views: HashMap<usize, Result<Bytes<'a>>>,
    images: HashMap<usize, Result<Arc<[u8]>>>,
    allowance: Allowance,
}

impl<'a, 'r> Store<'a, 'r> {
    pub(super) fn new(
        document: &'a Document,
        binary: Option<&'a [u8]>,
        bytes_read: usize,
        resolver: Resolver<'r>,
    ) -> Self {
        Self {
            document,
            binary,
            resolver,
            files: HashMap::new(),
            buffers: BTreeMap::new(),
            views: HashMap::new(),
            images: HashMap::new(),
            allowance: Allowance::new(bytes_read),
        }
    }

    pub(super) fn spend(&mut self, count: usize, size: usize) -> Result<()> {
        self.allowance.spend(count, size)
    }

    /// The error of the first buffer that was needed but could not be read.
    pub(super) fn buffer_error(&self) -> Option<Error> {
        self.buffers.values().find_map(|read| read.clone().err())
    }

    /// The bytes of a buffer view, decompressed.
    pub(super) fn view(&mut self, index: Index) -> Result<Bytes<'a>> {
        let view = entry(&self.document.buffer_views, "buffer view", index)?;
        if let Some(known) = self.views.get(&index.0) {
            return known.clone();
        }
        let bytes = match &view.extensions.meshopt {
            None => self.span(view.buffer, *view.byte_offset, view.byte_length),
            Some(packed) => (self.span(packed.buffer, *packed.byte_offset, packed.byte_length))
                .and_then(|bytes| {
                    self.spend(packed.count.0, packed.byte_stride.0)?;
                    meshopt::decode(packed, &bytes).map(Bytes::new)
                }),
        };
        let bytes = bytes.map_err(|error| error.within(format_args!("buffer view {}", index.0)));
        self.views.entry(index.0).or_insert(bytes).clone()
    }

    /// An image, still encoded.
    pub(super) fn image(&mut self, index: Index) -> Result<Arc<[u8]>> {
        let image = entry(&self.document.images, "image", index)?;
        if let Some(known) = self.images.get(&index.0) {
            return known.clone();
        }
        let bytes = match image.buffer_view {
            Some(view) => self.view(view),
            None => self.fetch(&image.uri),
        };
        let bytes = bytes.and_then(|bytes| {
            check_image(&bytes)?;
            self.spend(bytes.len(), 1).map(|()| Arc::from(&*bytes))
        });
        let bytes = bytes.map_err(|error| error.within(format_args!("image {}", index.0)));
        self.images.entry(index.0).or_insert(bytes).clone()
    }

    fn span(&mut self, buffer: Index, offset: Index, length: Option<Index>) -> Result<Bytes<'a>> {
        let bytes = self.buffer(buffer)?;
        let length = length.map_or(bytes.len().saturating_sub(offset.0), |length| length.0);
        (bytes.slice(offset.0, length))
            .ok_or_else(|| malformed(format!("it runs past the end of buffer {}", buffer.0)))
    }

    fn buffer(&mut self, index: Index) -> Result<Bytes<'a>> {
        let buffer = entry(&self.document.buffers, "buffer", index)?;
        if let Some(known) = self.buffers.get(&index.0) {
            return known.clone();
        }
        let (bytes, name) = match (buffer.uri.as_str(), self.binary) {
            ("", Some(chunk)) if index.0 == 0 => (Ok(Bytes::Borrowed(chunk)), "it".into()),
            (uri, _) if uri::is_data(uri) => (self.fetch(uri), "it".into()),
            (uri, _) => (self.fetch(uri), quoted(uri)),
        };
        let bytes = bytes.and_then(|bytes| match (bytes.len(), buffer.byte_length.0) {
            // Some exporters count padding that they do not write.
            (has, claims) if has + 3 < claims => Err(malformed(format!(
                "{name} is truncated: it has {has} of {claims} bytes"
            ))),
            _ => Ok(bytes),
        });
        let bytes = bytes.map_err(|error| error.within(format_args!("buffer {}", index.0)));
        self.buffers.entry(index.0).or_insert(bytes).clone()
    }

    fn fetch(&mut self, uri: &str) -> Result<Bytes<'a>> {
        if uri.is_empty() {
            return Err(malformed("it has no data"));
        }
        if uri::is_data(uri) {
            return uri::decode_data(uri).map(Bytes::new);
        }
        uri::relative_paths(uri)
            .and_then(|(path, literal)| match (self.file(path), literal) {
                (Err(error), Some(literal)) => self.file(literal).or(Err(error)),
                (read, _) => read,
            })
            .map_err(|error| error.within(quoted(uri)))
    }

    fn file(&mut self, path: String) -> Result<Bytes<'a>> {
        if let Some(known) = self.files.get(&path) {
            return known.clone();
        }
        let check = |total| limits::check("bytes in all files", total, limits::FILE_BYTES);
        check(self.allowance.bytes_read)?;
        let bytes = (self.resolver)(&path).map_err(io_error).and_then(|bytes| {
            self.allowance.bytes_read += bytes.len();
            check(self.allowance.bytes_read).map(|()| Bytes::new(bytes))
        });
        self.files.entry(path).or_insert(bytes).clone()
    }
}
