// Copies poses from one packed upload to their places, a workgroup for each.

struct Places {
    rows: u32,
    count: u32,
    starts: array<u32>,
}

@group(0) @binding(0) var<storage> places: Places;
@group(0) @binding(1) var<storage> packed: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> poses: array<vec4f>;

@compute @workgroup_size(32)
fn scatter(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var pose = group.x; pose < places.count; pose += groups.x) {
        for (var row = lane; row < places.rows; row += 32u) {
            poses[places.starts[pose] + row] = packed[pose * places.rows + row];
        }
    }
}
