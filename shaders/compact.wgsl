// Turns one entry of a compact palette into the three rows of its matrix.
// A point is skinned by `vec4f(position, 1.0) * rows`.
fn animstage_decode(entry: vec4u) -> mat3x4f {
    let q = vec4f(unpack2x16snorm(entry.x), unpack2x16snorm(entry.y))
        * bitcast<f32>((entry.w >> 1u) & 0x7f800000u);
    let t = vec3f(unpack2x16snorm(entry.z), unpack2x16snorm(entry.w).x)
        * bitcast<f32>((entry.w << 7u) & 0x7f800000u);
    // The quaternion's squared length is the scale, so it is not normalized.
    let s = q * q;
    let d = q + q;
    return mat3x4f(
        vec4f(s.w + s.x - s.y - s.z, q.x * d.y - q.w * d.z, q.x * d.z + q.w * d.y, t.x),
        vec4f(q.x * d.y + q.w * d.z, s.w - s.x + s.y - s.z, q.y * d.z - q.w * d.x, t.y),
        vec4f(q.x * d.z - q.w * d.y, q.y * d.z + q.w * d.x, s.w - s.x - s.y + s.z, t.z),
    );
}
