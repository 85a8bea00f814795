// Skinning, lighting and the ground. Depth is reversed: 1 is near.

struct Lens {
    to_clip: mat4x4f,
    // The ray through the picture's middle, and what is added at its right and top edges.
    forward: vec3f,
    right: vec3f,
    up: vec3f,
    eye: vec3f,
    // The distance at which the haze hides about two thirds.
    haze: f32,
}

struct Part {
    color: vec4f,
    vertices: u32,
    targets: u32,
    // The first target's weight within a pose, counted in numbers.
    first_weight: u32,
}

@group(0) @binding(0) var<uniform> lens: Lens;
// The stage's poses, as it wrote them.
@group(1) @binding(0) var<storage> poses: array<vec4u>;
@group(2) @binding(0) var<uniform> part: Part;
// By target, then by vertex: what is added to the position, and to the normal.
@group(2) @binding(1) var<storage> offsets: array<array<vec4f, 2>>;
@group(2) @binding(2) var image: texture_2d<f32>;
@group(2) @binding(3) var image_sampler: sampler;

// The flags beside a row's number in `Vertex::matrices`.
const COMPACT = 1u << 31u;
const UNSCALED = 1u << 30u;

const HAZE = vec3f(0.33, 0.41, 0.52);
const SKY = vec3f(0.07, 0.14, 0.3);

struct Vertex {
    @builtin(vertex_index) index: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) uv: vec2f,
    @location(4) matrices: vec4u,
    @location(5) weights: vec4f,
}

struct Placed {
    @location(6) x: vec4f,
    @location(7) y: vec4f,
    @location(8) z: vec4f,
    @location(9) tint: vec4f,
    @location(10) opacity: f32,
    @location(11) glow: f32,
    @location(12) ceiling: f32,
    @location(13) pose: u32,
    @location(14) id: u32,
}

struct Point {
    position: vec3f,
    normal: vec3f,
}

// Normals go by the cofactors, which stay right under uneven scale and shear.
fn moved(point: Point, rows: mat3x4f) -> Point {
    let x = rows[0].xyz;
    let y = rows[1].xyz;
    let z = rows[2].xyz;
    let normal = point.normal * mat3x3f(cross(y, z), cross(z, x), cross(x, y));
    return Point(vec4f(point.position, 1.0) * rows, normal / max(length(normal), 1e-18));
}

fn matrix(pose: u32, name: u32) -> mat3x4f {
    let at = pose + name % UNSCALED;
    if (name & COMPACT) != 0u {
        return animstage_decode(poses[at]);
    }
    let x = bitcast<vec4f>(poses[at]);
    let y = bitcast<vec4f>(poses[at + 1u]);
    let z = bitcast<vec4f>(poses[at + 2u]);
    var factors = vec4f(1.0);
    if (name & UNSCALED) != 0u {
        factors = vec4f(inverseSqrt(max((x * x + y * y + z * z).xyz, vec3f(1e-36))), 1.0);
    }
    return mat3x4f(x * factors, y * factors, z * factors);
}

fn skinned(vertex: Vertex, placed: Placed) -> Point {
    var point = Point(vertex.position, vertex.normal);
    for (var morph = 0u; morph < part.targets; morph++) {
        let at = part.first_weight + morph;
        let weight = bitcast<f32>(poses[placed.pose + at / 4u][at % 4u]);
        let offset = offsets[morph * part.vertices + vertex.index];
        point.position += weight * offset[0].xyz;
        point.normal += weight * offset[1].xyz;
    }
    var rows = mat3x4f();
    for (var joint = 0; joint < 4; joint++) {
        if vertex.weights[joint] != 0.0 {
            rows += matrix(placed.pose, vertex.matrices[joint]) * vertex.weights[joint];
        }
    }
    point = moved(moved(point, rows), mat3x4f(placed.x, placed.y, placed.z));
    // What is not built yet lies almost flat on what is.
    point.position.y -= 0.98 * max(point.position.y - placed.ceiling, 0.0);
    return point;
}

fn seen(color: vec3f, position: vec3f) -> vec3f {
    let far = distance(position, lens.eye) / lens.haze;
    return encoded(mix(HAZE, color, exp(-far * far)));
}

fn encoded(linear: vec3f) -> vec3f {
    return pow(saturate(linear), vec3f(1.0 / 2.2));
}

struct Surface {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) color: vec3f,
    @location(3) uv: vec2f,
    @location(4) @interpolate(flat) tint: vec4f,
    @location(5) @interpolate(flat) opacity: f32,
    @location(6) @interpolate(flat) glow: f32,
    @location(7) @interpolate(flat) id: u32,
}

@vertex
fn mesh_vertex(vertex: Vertex, placed: Placed) -> Surface {
    let point = skinned(vertex, placed);
    return Surface(
        lens.to_clip * vec4f(point.position, 1.0), point.position, point.normal,
        vertex.color * part.color.rgb, vertex.uv, placed.tint, placed.opacity, placed.glow, placed.id,
    );
}

@fragment
fn mesh_fragment(surface: Surface) -> @location(0) vec4f {
    // The face's own normal stands in for a missing one, and turns one that is mirrored or seen from behind.
    let relative = surface.position - lens.eye;
    let face = cross(dpdy(relative), dpdx(relative));
    let turned = select(surface.normal, -surface.normal, dot(surface.normal, face) < 0.0);
    let normal = normalize(select(turned, face + vec3f(0.0, 1e-18, 0.0), dot(turned, turned) < 1e-6));

    let own = surface.color * textureSample(image, image_sampler, surface.uv).rgb;
    let shade = 0.45 + 0.55 * sqrt(dot(own, vec3f(0.3, 0.5, 0.2)));
    let color = mix(own, surface.tint.rgb * shade, surface.tint.a);
    let ambient = mix(vec3f(0.17, 0.16, 0.15), vec3f(0.36, 0.4, 0.48), 0.5 + 0.5 * normal.y);
    let light = ambient + vec3f(0.85, 0.8, 0.7) * max(dot(normal, SUN), 0.0)
        + 0.22 * max(-dot(normal, normalize(relative)), 0.0);
    return vec4f(seen(color * mix(light, vec3f(1.0), surface.glow), surface.position), surface.opacity);
}

@fragment
fn pick_fragment(surface: Surface) -> @location(0) u32 {
    return surface.id;
}

// Squares of 1 m and 10 m, which fade before they shimmer.
fn ground_color(place: vec2f) -> vec3f {
    let blur = max(fwidth(place), vec2f(1e-6));
    return vec3f(0.135, 0.155, 0.15) * (1.0 + 0.09 * checker(place, blur) + 0.05 * checker(place / 10.0, blur / 10.0));
}

fn checker(place: vec2f, blur: vec2f) -> f32 {
    let sides = (abs(fract((place - blur / 2.0) / 2.0) - 0.5) - abs(fract((place + blur / 2.0) / 2.0) - 0.5)) * 2.0 / blur;
    return sides.x * sides.y;
}

struct Shadow {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) @interpolate(flat) opacity: f32,
}

// The ground is flat, so a shadow is the mesh pressed onto it along the sun's rays.
@vertex
fn shadow_vertex(vertex: Vertex, placed: Placed) -> Shadow {
    let above = skinned(vertex, placed).position;
    let position = (above - SUN * max(above.y, 0.0) / SUN.y) * vec3f(1.0, 0.0, 1.0);
    return Shadow(lens.to_clip * vec4f(position, 1.0), position, placed.opacity);
}

@fragment
fn shadow_fragment(shadow: Shadow) -> @location(0) vec4f {
    let color = ground_color(shadow.position.xz) * vec3f(0.45, 0.48, 0.56);
    return vec4f(seen(color, shadow.position), shadow.opacity);
}

struct Ray {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
}

@vertex
fn ground_vertex(@builtin(vertex_index) index: u32) -> Ray {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Ray(vec4f(corner, 0.0, 1.0), lens.forward + lens.right * corner.x + lens.up * corner.y);
}

struct Ground {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn ground_fragment(ray: Ray) -> Ground {
    let position = lens.eye + ray.direction * lens.eye.y / max(-ray.direction.y, 1e-5);
    let color = seen(ground_color(position.xz), position);
    if ray.direction.y > -1e-5 {
        return Ground(vec4f(encoded(mix(HAZE, SKY, sqrt(saturate(normalize(ray.direction).y)))), 1.0), 0.0);
    }
    // The world takes the far half of the depth range, and overlays the near half.
    let clip = lens.to_clip * vec4f(position, 1.0);
    return Ground(vec4f(color, 1.0), 0.499 * clip.z / clip.w);
}
