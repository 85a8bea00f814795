// Turns one entry of a compact palette into the three rows of its matrix.
// A point is skinned by `vec4(position, 1.0) * rows`. In GLSL ES, floats and integers must be highp.
mat3x4 animstage_decode(uvec4 entry) {
    vec4 q = vec4(unpackSnorm2x16(entry.x), unpackSnorm2x16(entry.y))
        * uintBitsToFloat((entry.w >> 1u) & 0x7f800000u);
    vec3 t = vec3(unpackSnorm2x16(entry.z), unpackSnorm2x16(entry.w).x)
        * uintBitsToFloat((entry.w << 7u) & 0x7f800000u);
    // The quaternion's squared length is the scale, so it is not normalized.
    vec4 s = q * q;
    vec4 d = q + q;
    return mat3x4(
        vec4(s.w + s.x - s.y - s.z, q.x * d.y - q.w * d.z, q.x * d.z + q.w * d.y, t.x),
        vec4(q.x * d.y + q.w * d.z, s.w - s.x + s.y - s.z, q.y * d.z - q.w * d.x, t.y),
        vec4(q.x * d.z - q.w * d.y, q.y * d.z + q.w * d.x, s.w - s.x - s.y + s.z, t.z));
}
