//! What release 0.1.1 added to the API and to the definition format. Never edit these.

mod files;
mod functions;
mod traits;
mod types;
