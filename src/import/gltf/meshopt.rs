//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use super::schema::Meshopt;
use crate::asset::warnings::quoted;
use crate::error::Result;
use crate::import::file::malformed;
use bytemuck::{cast_slice, cast_slice_mut};
use optimesh::indexcodec::{self, IndexWrite};
use optimesh::{vertexcodec, vertexfilter};

/// Decompresses one buffer view, whose size the caller has accounted for.
pub(super) fn decode(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    // Decode into words, so that every narrower type is aligned.
    let mut words = vec![0_u32; (count * stride).div_ceil(4)];
    let is_triangles = view.mode == "TRIANGLES" && count.is_multiple_of(3);
    let is_indices = is_triangles || view.mode == "INDICES";
    let intact = match stride {
        4..=256 if view.mode == "ATTRIBUTES" && stride.is_multiple_of(4) => {
            let bytes = cast_slice_mut(&mut words);
            vertexcodec::decode_vertex_buffer(bytes, count, stride, packed).is_ok()
        }
        2 if is_indices => indices::<u16>(
            &mut cast_slice_mut(&mut words)[..count],
            is_triangles,
            packed,
        ),
        4 if is_indices => indices::<u32>(&mut words, is_triangles, packed),
        _ => {
            return Err(malformed(format!(
                "meshopt mode {} cannot hold {count} elements of {stride} bytes",
                quoted(&view.mode)
            )));
        }
    };
    if !intact {
        return Err(malformed("its meshopt data is damaged"));
    }
    match (view.filter.as_deref().unwrap_or("NONE"), stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
        ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
        ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
        ("EXPONENTIAL", 4..) => vertexfilter::decode_filter_exp(&mut words),
        ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
        ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
        (filter, _) => {
            let filter = quoted(filter);
            let message = format!("there is no meshopt filter {filter} for {stride} bytes");
            return Err(malformed(message));
        }
    }
    Ok(cast_slice(&words)[..count * stride].to_vec())
}

fn indices<T: IndexWrite>(output: &mut [T], is_triangles: bool, packed: &[u8]) -> bool {
    match is_triangles {
        true => indexcodec::decode_index_buffer(output, packed).is_ok(),
        false => indexcodec::decode_index_sequence(output, packed).is_ok(),
    }
}
