// Turns one entry of a compact palette into its matrix.
// A point is skinned by `mul(rows, float4(position, 1.0))`.
float3x4 animstage_decode(uint4 entry)
{
    float4 low = float4(asint(entry << 16) >> 16) / 32767.0;
    float4 high = float4(asint(entry) >> 16) / 32767.0;
    float4 q = float4(low.x, high.x, low.y, high.y) * asfloat((entry.w >> 1) & 0x7f800000u);
    float3 t = float3(low.z, high.z, low.w) * asfloat((entry.w << 7) & 0x7f800000u);
    // The quaternion's squared length is the scale, so it is not normalized.
    float4 s = q * q;
    float4 d = q + q;
    return float3x4(
        float4(s.w + s.x - s.y - s.z, q.x * d.y - q.w * d.z, q.x * d.z + q.w * d.y, t.x),
        float4(q.x * d.y + q.w * d.z, s.w - s.x + s.y - s.z, q.y * d.z - q.w * d.x, t.y),
        float4(q.x * d.z - q.w * d.y, q.y * d.z + q.w * d.x, s.w - s.x - s.y + s.z, t.z));
}
