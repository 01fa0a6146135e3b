// One triangle that covers the target.
@vertex
fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(f32(corner & 1) * 4 - 1, f32(corner & 2) * 2 - 1, 0, 1);
}

@fragment
fn scene(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let p = vec2u(position.xy);
    return vec4f(vec4u(p.x ^ p.y, p.x * 5, p.y * 3, 255) % 256) / 255;
}

@group(0) @binding(0) var filtered: texture_2d<f32>;

@fragment
fn mirror(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let p = vec2u(position.xy);
    return textureLoad(filtered, vec2u(textureDimensions(filtered).x - 1 - p.x, p.y), 0);
}
