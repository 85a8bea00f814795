//! Spans, plots, percentiles and allocation counting.
