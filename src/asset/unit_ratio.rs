//! Telling a change of unit from a change of size.

/// The ratios of common units, each with the factor by which a measured ratio may be off and still
/// match.
const UNIT_RATIOS: [(f64, f64); 5] = [
    (2.54, 1.05),
    (10.0, 1.3),
    (39.37, 1.3),
    (100.0, 1.6),
    (1000.0, 1.6),
];

/// The ratio of units that `measured` is near, or 1.
pub(crate) fn unit_ratio(measured: f64) -> f64 {
    let ratios = UNIT_RATIOS
        .into_iter()
        .flat_map(|(ratio, slack)| [(ratio, slack), (1.0 / ratio, slack)]);
    let mut near =
        ratios.filter(|(ratio, slack)| (ratio / slack..ratio * slack).contains(&measured));
    near.next().map_or(1.0, |(ratio, _)| ratio)
}
